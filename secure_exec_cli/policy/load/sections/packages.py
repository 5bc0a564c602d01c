"""`[packages]` and `--with`."""

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.load.lock_file import read_lock
from secure_exec_cli.policy.load.package_specs import check_name, check_wanted, parse_spec
from secure_exec_cli.policy.packages import ANY_VERSION, PackagePolicy, PackageSpec, merge_specs


def _read(section: Field, packages: PackagePolicy) -> PackagePolicy:
    specs = tuple(_spec(name, entry) for name, entry in section.table().items())
    return packages._replace(declared=merge_specs(packages.declared, specs))


def _spec(name: str, entry: Field) -> PackageSpec:
    entry._replace(value=name).parse(check_name)
    if isinstance(entry.value, dict) and len(entry.value) == 1:
        entry.fail('expected a version, got a table. A name with a dot needs quotes: "chart.js" = "4"')
    return PackageSpec(name, entry.parse(check_wanted, 'a version in quotes, such as "4.6.7"'))


def _read_flag(flag: Field, packages: PackagePolicy) -> PackagePolicy:
    spec = flag._replace(origin="--with").parse(parse_spec)
    if spec.wanted == ANY_VERSION and spec.name in dict(packages.requested):
        return packages
    return packages._replace(added=merge_specs(packages.added, (spec,)), installed=None)


def with_lock(packages: PackagePolicy, lock_file: str) -> PackagePolicy:
    """A file's lock replaces that of its bases. A damaged one stops runs, and not a review or its repair."""
    try:
        lock, damage = read_lock(lock_file), ""
    except PolicyError as error:
        lock, damage = None, str(error)
    return (
        packages._replace(lock=lock, lock_file=lock_file, lock_damage=damage) if lock or damage else packages
    )


SECTION: Section[PackagePolicy] = Section(
    keys=(),
    empty=PackagePolicy(),
    read=_read,
    flags={"packages": _read_flag},
    write=lambda packages: dict(packages.requested),
    with_lock=with_lock,
)
