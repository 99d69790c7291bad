"""A source's techniques, configs and effects on import, for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from mirror.cli.terminal import print_heading, print_paragraph, print_section, print_table, text
from mirror.output.text import count
from mirror.results import FileAnalysis, SubmissionReport
from mirror.values.techniques import ConfigRow


def print_techniques(report: SubmissionReport | FileAnalysis, problem: str | None) -> None:
    effects = (
        (text(effect.name, "yellow"), effect.line, text(effect.text, "dim"))
        for effect in report.import_effects
    )
    print_section("What importing it may do", ("Effect", "Line", "Text"), effects)
    print_heading("Techniques" + (f" ({', '.join(report.languages)})" if report.languages else ""))
    if problem:
        print_paragraph(text(f"Not analysed in full: {problem}", "yellow"), indent=2)
    elif not report.techniques:
        print_paragraph("None found.", indent=2)
    rows = (
        (technique.name, technique.value, technique.line, text(technique.text, "dim"))
        for technique in report.techniques
    )
    print_table(("Name", "Value", "Line", "Text"), rows, indent=2)
    for kernel, configs in groupby(report.configs, lambda config: config.kernel):
        _print_configs(kernel, list(configs))


def _print_configs(kernel: str, configs: Sequence[ConfigRow]) -> None:
    title = f"{count(len(configs), 'config')} of {kernel or 'an imported kernel'}"
    names = list(dict.fromkeys(name for config in configs for name in config.settings))
    rows = ((*map(config.settings.get, names), text(config.line, "dim")) for config in configs)
    print_section(title, (*names, "Line"), rows)
