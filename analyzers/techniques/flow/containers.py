"""Reading and writing lists, tuples and dicts whose content differs from run to run."""

from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Guard, any_of
from mirror.analyzers.techniques.flow.machine import Machine, constant, unknown
from mirror.analyzers.techniques.flow.operators import equal
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Constant,
    DictLog,
    DictWrite,
    Instance,
    Items,
    Unknown,
    Value,
    just,
    merge,
    within,
)
from mirror.analyzers.techniques.syntax import Site


def items_of(machine: Machine, value: Value) -> Items:
    """A new list of what iterating over any of the alternatives gives."""
    result = machine.sequence(())
    for guard, atom in machine.options(value):
        if isinstance(atom, Items):
            items = atom.items
            result.open |= atom.open
        elif isinstance(atom, DictLog):
            items = [(entry.guard, entry.key) for entry in live_entries(machine, atom)]
            result.open |= has_unknown_keys(machine, atom)
        elif isinstance(atom, Instance) and atom.of.fields:
            items = [(ALWAYS, atom.attributes.get(name, ())) for name in atom.of.fields]
        else:
            items = []
            result.open = True
        machine.spend(len(items))
        result.items += [(both, item) for own, item in items if (both := own & guard)]
    return result


def fixed(machine: Machine, sequence: Items) -> list[Value] | None:
    """The items, if every run that gets here has the same number in the same places."""
    machine.spend(len(sequence.items))
    present = [(guard, item) for guard, item in sequence.items if guard & machine.path]
    if sequence.open or any(machine.path & ~guard for guard, _ in present):
        return None
    return [item for _, item in present]


def layout(machine: Machine, sequence: Items) -> tuple[list[Value], dict[int, Guard]]:
    """What each position holds, and the runs in which the sequence has each length."""
    slots: dict[int, list[tuple[Guard, Atom]]] = {}
    lengths = {0: machine.path}
    for present, item in sequence.items:
        machine.spend(len(lengths))
        after: dict[int, Guard] = {}
        for length, guard in lengths.items():
            if longer := guard & present:
                slots.setdefault(length, []).extend(within(longer, item))
                after[length + 1] = after.get(length + 1, NEVER) | longer
            if same := guard & ~present:
                after[length] = after.get(length, NEVER) | same
        lengths = after
    return [merge(slots[position]) for position in sorted(slots)], lengths


def item_at(machine: Machine, sequence: Items, index: Atom, site: Site) -> Value:
    if not sequence.open and isinstance(index, Constant) and isinstance(index.value, int):
        ordered = sequence if index.value >= 0 else Items(sequence.items[::-1])
        position = index.value if index.value >= 0 else ~index.value
        slots = fixed(machine, ordered) or layout(machine, ordered)[0]
        return slots[position] if position < len(slots) else unknown(site)
    if sequence.open:
        return any_item(machine, sequence, site)
    table = DictLog()
    for position, slot in enumerate(layout(machine, sequence)[0]):
        table.entries.append(DictWrite(any_of(g for g, _ in slot), constant(position, site), slot))
    return look_up(machine, table, just(index), None, site)


def any_item(machine: Machine, sequence: Items, site: Site) -> Value:
    candidates = [within(guard, item) for guard, item in sequence.items]
    machine.spend(len(candidates))
    if sequence.open or not candidates:
        candidates.append(unknown(site))
    return machine.bounded(machine.one_of(candidates), site)


def extend(machine: Machine, sequence: Items, more: Items) -> None:
    machine.spend(len(more.items))
    sequence.items += [(both, item) for own, item in more.items if (both := own & machine.path)]
    # A list that outlives a repetition grows an unknown number of times.
    sequence.open |= more.open or sequence.created_in is not machine.repetition


def find(machine: Machine, table: DictLog, key: Value) -> tuple[Value, Guard]:
    """What the key holds, and the runs in which it is absent."""
    found: list[tuple[Guard, Atom]] = []
    searching, deleted = machine.path, NEVER
    for entry in reversed(table.entries):
        hit = searching & entry.guard & equal(machine, entry.key, key)
        if entry.value is None:
            deleted |= hit
        elif hit:
            found += within(hit, entry.value)
        searching &= ~hit
        if not searching:
            break
    return merge(found), searching | deleted


def look_up(
    machine: Machine, table: DictLog, key: Value, default: Value | None, site: Site
) -> Value:
    found, absent = find(machine, table, key)
    if default is None and found:
        machine.fail(absent)
    return machine.bounded(found + within(absent, default or ()), site)


def put(machine: Machine, table: DictLog, key: Value, value: Value | None) -> None:
    machine.spend()
    table.entries.append(DictWrite(machine.path, key, value))
    if len(table.entries) <= 2 and machine.repetition and _is_buffer_cache(machine, table):
        # Remembering which run cached which buffer is costly, and decides no parameter.
        site = machine.site(machine.frame.chunk.module.body[0])
        table.entries = [DictWrite(ALWAYS, unknown(site), unknown(site))]


def _is_buffer_cache(machine: Machine, table: DictLog) -> bool:
    keys = [key for entry in table.entries for _, key in entry.key]
    is_record = all(isinstance(key, Constant) and isinstance(key.value, str) for key in keys)
    return not is_record and _is_opaque(machine, just(table))


def _is_opaque(machine: Machine, value: Value) -> bool:
    """Whether nothing is known of the value, or of what it holds."""
    machine.spend(len(value))
    for _, atom in value:
        if isinstance(atom, Items):
            parts = [item for _, item in atom.items]
        elif isinstance(atom, DictLog):
            parts = [entry.value or () for entry in atom.entries]
        elif isinstance(atom, Unknown) and not atom.name:
            continue
        else:
            return False
        if not parts or not all(_is_opaque(machine, part) for part in parts):
            return False
    return True


def update(machine: Machine, table: DictLog, source: Value, site: Site) -> None:
    for guard, atom in machine.options(source):
        if isinstance(atom, DictLog):
            entries = live_entries(machine, atom)
        else:
            pairs = items_of(machine, ((guard, atom),))
            entries = [DictWrite(own, *unpack(machine, pair, 2, site)) for own, pair in pairs.items]
            if pairs.open:
                entries.append(DictWrite(ALWAYS, unknown(site), unknown(site)))
        table.entries += [entry._replace(guard=entry.guard & guard) for entry in entries]


def update_from_call(machine: Machine, table: DictLog, arguments: Arguments, site: Site) -> None:
    """As `dict.update` does: first the positional arguments, then the keywords."""
    keywords = just(as_table(arguments.keywords, arguments.more_keywords, site))
    for source in (*arguments.positional, keywords):
        update(machine, table, source, site)


def live_entries(machine: Machine, table: DictLog) -> list[DictWrite]:
    """The writes that no later one has replaced or deleted."""
    machine.spend(len(table.entries))
    replaced: dict[object, Guard] = {}
    live = []
    for entry in reversed(table.entries):
        for guard, key in within(entry.guard, entry.key):
            identity = _key_identity(machine, key)
            later = replaced.get(identity, NEVER)
            replaced[identity] = later | guard
            if entry.value is not None and guard & ~later:
                live.append(DictWrite(guard & ~later, just(key), entry.value))
    return live[::-1]


def _key_identity(machine: Machine, key: Atom) -> object:
    if isinstance(key, Items):
        return tuple(_key_identity(machine, machine.only(item) or Atom()) for _, item in key.items)
    return key.value if isinstance(key, Constant) else key


def has_unknown_keys(machine: Machine, table: DictLog) -> bool:
    keys = (key for entry in table.entries for key in machine.atoms(entry.key))
    return any(isinstance(key, Unknown) for key in keys)


def unpack(machine: Machine, value: Value, count: int, site: Site) -> list[Value]:
    """The values of `count` targets, as in `a, b = value`."""
    columns: list[list[tuple[Guard, Atom]]] = [[] for _ in range(count)]
    for guard, atom in machine.options(value):
        machine.spend(count)
        with machine.under(guard):
            sequence = items_of(machine, just(atom))
            row = [] if sequence.open else layout(machine, sequence)[0]
        if len(row) != count:
            row = [unknown(site) for _ in columns]
        for column, item in zip(columns, row, strict=True):
            column += within(guard, item)
    return [machine.bounded(column, site) for column in columns]


def as_keywords(machine: Machine, value: Value, site: Site) -> Arguments:
    """What `**value` passes. A keyword has no alternative in the runs that lack it."""
    table = DictLog()
    update(machine, table, value, site)
    arguments = Arguments()
    for entry in live_entries(machine, table):
        key = machine.only(entry.key)
        if isinstance(key, Constant) and isinstance(key.value, str):
            so_far = arguments.keywords.get(key.value, ())
            arguments.keywords[key.value] = so_far + within(entry.guard, entry.value or ())
        elif entry.guard & machine.path:
            arguments.more_keywords = Unknown(site)
    return arguments


def as_table(keywords: dict[str, Value], more: Unknown | None, site: Site) -> DictLog:
    table = DictLog([DictWrite(ALWAYS, unknown(site), just(more))] if more else [])
    for name, value in keywords.items():
        table.entries.append(DictWrite(any_of(g for g, _ in value), constant(name, site), value))
    return table


def or_else(value: Value, fallback: Value) -> Value:
    """Fills the runs in which `value` has no alternative."""
    return value + within(~any_of(guard for guard, _ in value), fallback)


def contains(machine: Machine, container: Value, member: Value) -> Guard:
    sequence = items_of(machine, container)
    listed = any_of(guard & equal(machine, item, member) for guard, item in sequence.items)
    if all(isinstance(atom, DictLog) for atom in machine.atoms(container)):
        return listed
    return listed | machine.questions.ask() if sequence.open else listed
