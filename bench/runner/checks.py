"""Compares one program's variants with each other. Nothing here is timed."""

from pathlib import Path

from .launch import Launcher
from .model import Check, Counters, Failure, Lines, Program, ProgramResults, Run, Variant


def check_program(launcher: Launcher, program: Program, results: ProgramResults) -> None:
    runs = results.runs
    variants = [variant for variant in launcher.bundle.variants if not runs[variant.name].failure]
    if program.has_harness:
        results.checks["output"] = check_checksums(variants, runs)
    if not program.counts_vary:
        results.checks["counts"] = check_counters(variants, runs)
        results.checks["hit lines"] = check_hit_lines(launcher, program, variants)
    for variant in variants:
        if variant.records_lines and program.has_harness:
            try:
                results.small_lines = small_lines(launcher, program, variant)
            except Failure as failure:
                results.small_failure = str(failure)


def check_checksums(variants: list[Variant], runs: dict[str, Run]) -> Check:
    check = Check()
    if runs["plain"].failure:
        return check
    for variant in variants:
        if variant.name == "plain":
            continue
        check.compared.append(f"{variant.name} = plain")
        if runs[variant.name].checksum != runs["plain"].checksum:
            check.failures.append(f"{variant.name}: the output's checksum differs from plain's")
    return check


def check_counters(variants: list[Variant], runs: dict[str, Run]) -> Check:
    check = Check()
    first_of_family: dict[str, str] = {}
    for variant in variants:
        if variant.family is None:
            continue
        reference = first_of_family.setdefault(variant.family, variant.name)
        if reference == variant.name:
            continue
        check.compared.append(f"{variant.name} = {reference}")
        if found := differences(runs[variant.name].counters, runs[reference].counters):
            check.failures.append(f"{variant.name} against {reference}: {abridged(found)}")
    return check


def differences(actual: Counters, expected: Counters) -> list[str]:
    found = []
    for function in sorted(actual.keys() | expected.keys()):
        ours, theirs = actual.get(function, []), expected.get(function, [])
        if len(ours) != len(theirs):
            found.append(f"{function} has {len(ours)} counters, not {len(theirs)}")
            continue
        for index, (count, wanted) in enumerate(zip(ours, theirs, strict=True)):
            if count != wanted:
                found.append(f"counter {index} of {function} is {count}, not {wanted}")
    return found


def check_hit_lines(launcher: Launcher, program: Program, variants: list[Variant]) -> Check:
    check = Check()
    by_name = {variant.name: variant for variant in variants}
    for variant in variants:
        reference = by_name.get(variant.marks_lines_of or "")
        if reference is None:
            continue
        check.compared.append(f"{variant.name} = {reference.name}")
        try:
            marked = lines_run(launcher.lines(launcher.profile_folder(program, variant)))
            counted = lines_run(launcher.lines(launcher.profile_folder(program, reference)))
        except Failure as failure:
            found = [str(failure)]
        else:
            found = [f"{line} is not marked" for line in sorted(counted - marked)]
            found += [f"{line} is marked, but did not run" for line in sorted(marked - counted)]
        if found:
            check.failures.append(f"{variant.name} against {reference.name}: {abridged(found)}")
    return check


def lines_run(lines: Lines) -> set[str]:
    found = {
        f"{path}:{entry['line']}"
        for path, entries in lines.items()
        for entry in entries
        if entry["covered"]
    }
    if not found:
        raise Failure("a report shows no line as run")
    return found


def small_lines(launcher: Launcher, program: Program, variant: Variant) -> dict[int, int]:
    if failure := launcher.run(program, variant, small=True).failure:
        raise Failure(failure)
    source = f"{program.name}.cu"
    lines = launcher.lines(launcher.profile_folder(program, variant, small=True))
    for path, entries in lines.items():
        if Path(path).name == source:
            return {entry["line"]: entry["lanes"] for entry in entries}
    raise Failure(f"the report lacks {source}")


def abridged(found: list[str]) -> str:
    return found[0] + (f" (and {len(found) - 1} more)" if len(found) > 1 else "")
