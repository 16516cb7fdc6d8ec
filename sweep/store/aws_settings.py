"""The S3 endpoint and region as the AWS CLI finds them. Arrow takes no endpoint from a profile."""

import configparser
import os
import shlex
from pathlib import Path

from sweep.errors import InputError

Section = dict[str, str]


def endpoint_and_region() -> tuple[str | None, str | None]:
    config = _sections("AWS_CONFIG_FILE", "~/.aws/config")
    credentials = _sections("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")
    # In the order in which Arrow looks for the profile with the keys.
    name = _environment("AWS_DEFAULT_PROFILE", "AWS_PROFILE") or "default"
    found = [config.get("default")] if name == "default" else []
    found += config.get(f"profile {name}"), credentials.get(name)
    if name != "default" and found == [None, None]:  # or a typing error would lead to AWS
        raise InputError(f"the AWS profile {name} does not exist")
    profile = {key: value for section in found for key, value in (section or {}).items()}

    region = _environment("AWS_REGION", "AWS_DEFAULT_REGION") or profile.get("region") or None
    switch = "ignore_configured_endpoint_urls"
    if (_environment(f"AWS_{switch.upper()}") or profile.get(switch, "")).lower() == "true":
        return None, region
    endpoint = _environment("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    if not endpoint and (services := profile.get("services")):
        if f"services {services}" not in config:
            raise InputError(f"the AWS profile {name} needs a section [services {services}]")
        endpoint = _s3_endpoint(config[f"services {services}"])
    # The CLI needs a plugin for the last, but whoever wrote it does not mean AWS.
    return endpoint or profile.get("endpoint_url") or _s3_endpoint(profile), region


def _sections(variable: str, usual: str) -> dict[str, Section]:
    path = Path(os.path.expandvars(_environment(variable) or usual)).expanduser()
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(path, encoding="utf-8-sig")
        return {" ".join(shlex.split(name)): dict(parser[name]) for name in parser.sections()}
    except (configparser.Error, ValueError):  # whose text may quote a secret
        raise InputError(f"{path} is not a valid file of AWS settings") from None


def _s3_endpoint(section: Section) -> str | None:
    """From the indented lines below `s3 =`."""
    lines = (line.partition("=") for line in section.get("s3", "").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}.get("endpoint_url") or None


def _environment(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
