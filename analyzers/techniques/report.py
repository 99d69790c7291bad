"""Applies every rule to one trace of a file, and cites each distinct value once."""

from mirror.analyzers.techniques.flow import trace_program
from mirror.analyzers.techniques.rules import RULES
from mirror.analyzers.techniques.screening import Screened
from mirror.analyzers.techniques.syntax import Site, parse_chunks
from mirror.values.techniques import Technique, TechniqueReport

MAX_CITED_CHARACTERS = 200


def build_report(screened: Screened) -> TechniqueReport:
    trace = trace_program(parse_chunks(screened), is_submission=screened.is_submission)
    sites: dict[tuple[str, int | str | None], list[Site]] = {}
    for rule in RULES:
        for finding in rule.find(trace):
            key = ("dynamic", rule.name) if finding.dynamic else (rule.name, finding.value)
            sites.setdefault(key, []).append(finding.site)

    order = [rule.name for rule in RULES] + ["dynamic"]
    techniques = []
    for name, value in sorted(sites, key=lambda key: (order.index(key[0]), key[1])):
        line = _first_line(sites[name, value])
        techniques.append(Technique(name, value, line, _clip(screened.lines[line - 1].strip())))
    return TechniqueReport(tuple(techniques), trace.problem or screened.unread)


def _first_line(sites: list[Site]) -> int:
    first = min(site.chunk.first_line for site in sites)
    return min(site.line for site in sites if site.chunk.first_line == first)


def _clip(text: str) -> str:
    return text if len(text) <= MAX_CITED_CHARACTERS else text[: MAX_CITED_CHARACTERS - 1] + "…"
