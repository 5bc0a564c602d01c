"""Why npm failed, in our own words. Its report can quote a token, in an address or a registry's reply."""

import os
import re
import shlex
from collections.abc import Sequence
from urllib.parse import unquote

from secure_exec_cli.errors import PackageError
from secure_exec_cli.packages.npm import NpmFailed, settings_files
from secure_exec_cli.policy.load.package_specs import ANY_NAME
from secure_exec_cli.policy.packages import LockedPackage, Specs

NOT_FROM_REGISTRY = "it comes from git, a URL or a file, and only packages in the registry are fetched"

_SPEC = rf"{ANY_NAME}@[A-Za-z0-9*^~<>=|.+_ -]{{0,256}}"
_NETWORK_CODES = r"ECONN\w+|ENOTFOUND|EAI_\w+|E(?:HOST|NET)(?:UNREACH|DOWN)|\w*TIME[DO]\w+|FETCH_ERROR|EPIPE"
_REASONS = {
    "E429|E5..": "the registry is not working. Try again later",
    r"\w*(?:CERT|SSL|TLS|SIGNATURE)\w*": "the registry's certificate is not trusted. Check npm's cafile",
    "ENOTCACHED": "npm is set to be offline, and the packages are not in secure-exec's cache",
    "ERESOLVE": "they need versions of a peer dependency that conflict",
    "EBADPLATFORM": "one of them is native code for another kind of machine",
    "EINVALIDTAGNAME": "a version is neither a range nor a tag",
    r"EALLOW\w+|ENOPROGRAMS|EUNSUPPORTEDPROTOCOL": f"a dependency is refused: {NOT_FROM_REGISTRY}",
    "ENOSPC|EDQUOT": "the disk is full",
}


def explain_failure(
    failure: NpmFailed, requested: Specs, locked: Sequence[LockedPackage] = ()
) -> PackageError:
    culprit, reason = _diagnose(failure, locked)
    if not reason:
        specs = shlex.join(spec.text for spec in requested)
        reason = (
            f"npm failed. For its own report, run npm install --ignore-scripts {specs} in an empty folder"
        )
    subject = culprit.removesuffix("@*") or ", ".join(spec.text for spec in requested)
    return PackageError(f"Cannot fetch {subject}: {reason} (npm: {failure.code})")


def _diagnose(failure: NpmFailed, locked: Sequence[LockedPackage]) -> tuple[str, str]:
    """The package at fault and the cause. Either is empty if the report does not say."""

    def found(pattern: str) -> str:
        match = re.search(pattern, unquote(failure.report))
        return match[1] if match else ""

    code = failure.code
    if code in ("E404", "ENOVERSIONS"):
        culprit = found(rf"'({_SPEC})'") or found(rf"'({ANY_NAME})@http")
        return culprit, f"the registry has no such package. If it is private, check {_settings()}"
    if code in ("E401", "E403", "ENEEDAUTH", "EOTP"):
        return "", f"the registry refused access. Check the credentials in {_settings()}"
    if code == "ETARGET":
        dated = " from before the date in your npm settings" * ("with a date before" in failure.report)
        cure = ". It is locked: to choose another, run secure-exec install with --update" * bool(locked)
        culprit = found(rf'found for ({_SPEC}?)(?: with a date|\.["\n])')
        return culprit, f"the registry has no such version{dated}{cure}"
    if code == "EINTEGRITY":
        wanted = found(r"wanted (\S+)")
        culprit = next((package.text for package in locked if wanted in package.integrity.split()), "")
        return (
            culprit,
            "its integrity hash has changed, so the registry's file is not the one that was locked",
        )
    if re.fullmatch(_NETWORK_CODES, code):
        host = found(r"https?://(?:[^/\s]*@)?([\w.-]+(?::[0-9]+)?)/")
        registry = f"the registry at {host}" if host else "the registry"
        return "", f"{registry} cannot be reached. The first run needs the network, and later ones do not"
    if code.startswith("EALLOW") and (name := found(rf'Refusing to fetch \\?"({ANY_NAME})@')):
        return f"the dependency {name}", NOT_FROM_REGISTRY
    return "", next((reason for codes, reason in _REASONS.items() if re.fullmatch(codes, code)), "")


def _settings() -> str:
    if os.path.isfile(".npmrc") and os.path.abspath(".npmrc") not in settings_files():
        return "your npm settings. The .npmrc here is read only with NPM_CONFIG_USERCONFIG=.npmrc"
    return "your npm settings"
