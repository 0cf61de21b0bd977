"""Composing settings with Hydra, and turning its errors into ours."""

import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.config_source import ConfigSource
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from pydantic import Field

from repro.data.sources import DataDirs
from repro.suite.overrides import check_known, key_of, without_need_of_plus
from repro.support.components import Settings
from repro.support.conf import CONF as CONF
from repro.support.conf import names as names
from repro.support.errors import InputError, unknown
from repro.support.process import patched
from repro.support.resources import Limits
from repro.support.schema import Count, Number, Schema, use

PATH_KEYS = (
    *("dataset.path", "dataset.image_dir", "views.weights", "data_dir", "cache_dir"),
    *("output_dir", "model", "train", "images", "output"),
)
# Only a Hydra job needs these, and loading them is a quarter of composing.
HYDRA_JOB_GROUPS = (
    *("output", "launcher", "sweeper", "env"),
    *("help", "hydra_help", "hydra_logging", "job_logging"),
)
# These take any text, so they are quoted as paths are; but a list of patterns stays a list.
FREE_TEXT = re.compile(r"dataset\.(\w+_key=|\w+_pattern=|exclude=(?!\[.*\]$))")


def _unless_set(key: str, value: Any, *, _parent_: DictConfig) -> Any:
    """`${unless_set:block_size,8}` is 8, and gives way to a `block_size` that is put beside it."""
    return value if _parent_.get(key) is None else None


OmegaConf.register_new_resolver("unless_set", _unless_set, replace=True)


def is_path(key: str) -> bool:
    """Also where a row or column sets it, as in `table.columns.mine.dataset.path`."""
    return re.sub(r"^table\.(rows|columns)\.[^.]+\.", "", key) in PATH_KEYS


def for_hydra(arguments: Sequence[str]) -> list[str]:
    return without_need_of_plus(quote_paths(arguments))


def _quoted(text: str) -> str:
    escaped = re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + m[2].replace("'", r"\'"), text)
    return f"'{escaped}'"


def quote_paths(arguments: Sequence[str]) -> list[str]:
    """Hydra's grammar rejects accents, brackets and the like unless a value is quoted."""
    sweeping, quoted = not {"-m", "--multirun"}.isdisjoint(arguments), []
    for argument in arguments:
        key, _, value = argument.partition("=")
        is_text = is_path(key.lstrip("+")) or FREE_TEXT.match(argument.lstrip("+"))
        if is_text and value not in ("", "null") and value[0] not in "'\"":
            is_list = key.endswith(("dataset.path", "train")) and re.fullmatch(r"\[.*\]", value)
            if is_list and not Path(value).exists():
                paths = (path.strip(" '\"") for path in value[1:-1].split(","))
                argument = f"{key}=[{','.join(map(_quoted, paths))}]"
            else:
                argument = f"{key}=" + ",".join(
                    map(_quoted, value.split(",") if sweeping else [value])
                )
        quoted.append(argument)
    return quoted


def lenient_headers() -> AbstractContextManager[None]:
    """Hydra stops looking for `# @package` at a `---` or a comment, as editors put them first."""
    header_of = ConfigSource._get_header_dict
    skipped = re.compile(r"\A(\ufeff|\s|%YAML.*|---.*|#(?!\s*@).*)*")
    lenient = staticmethod(lambda text: header_of(skipped.sub("", text)))
    return patched(ConfigSource, "_get_header_dict", lenient)


def config_dirs_of(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The folder of Hydra's `--config-dir`, if it is given, and the other arguments."""
    parser = ArgumentParser("repro", add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd", type=Path)
    given, others = parser.parse_known_args(arguments)
    if given.config_dir and not given.config_dir.expanduser().is_dir():
        raise InputError(f"--config-dir {given.config_dir} is no folder: check the path")
    return [given.config_dir.expanduser().absolute()] if given.config_dir else [], others


def table_names(config_dirs: Sequence[Path] = ()) -> list[str]:
    own = (path.stem for folder in config_dirs for path in sorted(folder.glob("table/*.yaml")))
    return list(dict.fromkeys([*names("table"), *own]))


@contextmanager
def _our_hydra() -> Iterator[None]:
    """Hydra has one state for the whole process. A user's own, or a running job's, is put back."""
    theirs, base = GlobalHydra.instance().hydra, VersionBase.instance().getbase()
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"), lenient_headers():
            yield
    finally:
        GlobalHydra.instance().hydra = theirs
        VersionBase.instance().version_base = base


def _composed(name: str, overrides: Sequence[str], config_dirs: Sequence[Path] = ()) -> DictConfig:
    folders = ",".join(_quoted(f"file://{folder}") for folder in config_dirs)
    unused = [f"~hydra/{group}" for group in HYDRA_JOB_GROUPS]
    with _our_hydra():
        return hydra.compose(
            name, [*for_hydra(overrides), f"hydra.searchpath=[{folders}]", *unused]
        )


def compose(name: str, overrides: Sequence[str] = ()) -> Settings:
    with translated_errors(name, overrides):
        config = _composed(name, overrides)
        if any(override.startswith("+") for override in for_hydra(overrides)):
            check_known(overrides, defaults(name, overrides))
        return resolved(config)


def defaults(name: str, overrides: Sequence[str] = ()) -> Settings:
    """A command's settings as its files give them, with the groups that the overrides choose."""
    groups = {path.name for path in CONF.iterdir() if path.is_dir()}
    choices = [override for override in overrides if key_of(override) in groups]
    try:
        config = _composed(name, choices)
    except HydraException:
        config = _composed(name, [])
    settings: Any = OmegaConf.to_container(config)
    return dict(settings)


def compose_table(
    table: str, overrides: Sequence[str] = (), config_dirs: Sequence[Path] = ()
) -> Settings:
    """Outside a Hydra run, which would tell the table its name. Unset values stay as "???"."""
    overrides = [f"table={table}", f"table.name={table}", *overrides]
    with translated_errors("config", overrides, bool(config_dirs)):
        return resolved(_composed("config", overrides, config_dirs), complete=False)


def resolved(config: DictConfig, complete: bool = True) -> Settings:
    settings: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=complete)
    return dict(settings)


@contextmanager
def translated_errors(
    name: str, arguments: Sequence[str], has_config_dir: bool = False
) -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} is required: add {error.full_key}=...") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        group, _, option = (getattr(error, "missing_cfg_file", None) or "").rpartition("/")
        if isinstance(error, MissingConfigException) and error.options:
            hint = f" (yours must be {group}/{option}.yaml inside --config-dir)" * has_config_dir
            raise InputError(f"{unknown(group, option, error.options)}{hint}") from error
        if isinstance(error, OverrideParseException):
            key, equals, value = error.override.lstrip("+").partition("=")
            quoted = f"; put text in quotes, as in \"{key}='{value}'\"" if equals else ""
            raise InputError(
                f"the settings cannot be read at '{key}{equals}{value}': "
                f"write KEY=VALUE, with one value, and a list as [8,8]{quoted}"
            ) from error
        if missing := re.match(r"Could not override '(.*?)'", str(error)):
            if missing[1] in ("network", "dataset"):
                raise InputError(
                    f"{missing[1]}= is no setting here: choose with table= and rows="
                ) from error
            check_known([missing[1]], defaults(name, arguments))
        reason = " ".join(str(error).split("See https")[0].split())
        raise InputError(f"the settings cannot be read: {reason}") from error
    except ValueError as error:
        if not str(error).startswith("Config group override"):  # as for table=null or network=3
            raise
        raise InputError("table=, network=, dataset= and executor= each take a name") from error


def path_of(settings: Settings, key: str) -> Path:
    return Path(str(settings[key])).expanduser()


def dirs_of(settings: Settings) -> DataDirs:
    return DataDirs.of(settings["data_dir"], settings["cache_dir"])


class _Machine(Schema):
    threads: Annotated[Count | None, use("a whole number of 1 or more")]
    memory_gb: Annotated[Annotated[Number, Field(gt=0, lt=1e9)] | None, use("a number above 0")]


def limits_of(settings: Settings) -> Limits:
    machine = _Machine.read({name: settings[name] for name in _Machine.model_fields})
    return Limits.of(machine.threads, machine.memory_gb)
