"""What was read from a source, for people."""

from collections.abc import Sequence
from itertools import groupby

from mirror.cli.terminal import count, print_heading, print_paragraph, print_table, text
from mirror.output.text import safe
from mirror.results import FileAnalysis, SubmissionReport
from mirror.values.techniques import ConfigRow


def print_techniques(report: SubmissionReport | FileAnalysis, problem: str | None) -> None:
    if report.import_effects:
        print_heading("On import")
    effects = (
        (text(effect.name, "yellow"), text(effect.line), text(effect.text, "dim"))
        for effect in report.import_effects
    )
    print_table(("Effect", "Line", "Text"), effects, indent=2)
    print_heading("Techniques" + (f" ({', '.join(report.languages)})" if report.languages else ""))
    if problem:
        print_paragraph(text(f"Not analysed in full: {problem}", "yellow"), indent=2)
    elif not report.techniques:
        print_paragraph(text("None found."), indent=2)
    rows = (
        (
            text(technique.name),
            text(technique.value),
            text(technique.line),
            text(technique.text, "dim"),
        )
        for technique in report.techniques
    )
    print_table(("Name", "Value", "Line", "Text"), rows, indent=2)
    for kernel, configs in groupby(report.configs, lambda config: config.kernel):
        _print_configs(kernel, list(configs))


def _print_configs(kernel: str, configs: Sequence[ConfigRow]) -> None:
    print_heading(f"{count(len(configs), 'config')} of {kernel or 'an imported kernel'}")
    names = list(dict.fromkeys(name for config in configs for name in config.settings))
    rows = (
        (*(text(config.settings.get(name)) for name in names), text(config.line, "dim"))
        for config in configs
    )
    print_table((*map(safe, names), "Line"), rows, indent=2)
