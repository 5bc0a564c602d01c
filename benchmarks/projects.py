"""Measure what a tsconfig.json adds to a run. Exits 1 if aliases cost much more than relative imports."""

import json
import sys
import tempfile
import time
from pathlib import Path

import report
from harness import Contender, check_answer, compare

from secure_exec_cli import Policy, execute

FILES = 100
MOST_RATIO = 1.5
PEER = "relative imports, no config"
SOLUTION = {
    "tsconfig.json": {"files": [], "references": [{"path": "./tsconfig.app.json"}]},
    "tsconfig.app.json": {"extends": "./base.json", "include": ["src"], "exclude": ["**/*.spec.ts"]},
    "base.json": {"compilerOptions": {"paths": {"@/*": ["./src/*"]}}},
}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        contenders = [
            project(PEER, Path(folder, "plain"), "./", {}),
            project(
                "aliases, one config", Path(folder, "one"), "@/", {"tsconfig.json": SOLUTION["base.json"]}
            ),
            project("aliases, references and a base", Path(folder, "solution"), "@/", SOLUTION),
        ]
        figures = compare(contenders, smoke=False, turns=40)
    ratios = {name: figure.median / figures[PEER].median for name, figure in figures.items()}
    for name, ratio in ratios.items():
        print(f"{FILES} files, {name}: {figures[name].median:.1f} ms of CPU, or {ratio:.2f}x")
    print(report.describe_machine())
    return int(max(ratios.values()) > MOST_RATIO)


def project(name: str, root: Path, prefix: str, configs: dict[str, object]) -> Contender:
    (root / "src").mkdir(parents=True)
    for file, config in configs.items():
        (root / file).write_text(json.dumps(config))
    for number in range(FILES):
        source = f'import before from "{prefix}{number - 1}"; export default before + 1'
        (root / f"src/{number}.ts").write_text(source if number else "export default 1")
    entry = root / "src/main.ts"
    entry.write_text(f'import count from "{prefix}{FILES - 1}"; console.log(count)')
    policy = Policy().with_overrides(modules=[str(root)])

    def sample(_: int) -> float:
        started = time.process_time()
        check_answer(name, execute(entry, policy=policy).stdout, f"{FILES}\n")
        return (time.process_time() - started) * 1000

    return Contender(name, sample)


if __name__ == "__main__":
    sys.exit(main())
