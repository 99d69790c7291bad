"""The method, in the words of both the page and the Markdown. Backticks mark code."""

from mirror.values.timing import format_seconds
from mirror.verify.evidence import ABSOLUTE_MARGIN, RELATIVE_MARGIN

_MARGIN = f"{RELATIVE_MARGIN:.0%} or {format_seconds(ABSOLUTE_MARGIN)}"

METHOD = {
    "Reported": (
        "The figure that the board or the author gave. It is ranked among all that the "
        "publisher's store holds for the same GPU, runner and timing profile, whether or not they "
        "are listed here. A time that its board leaves out, or that is impossible, has no rank."
    ),
    "Ours": (
        "The kernel ran in a sandbox, on new random inputs. A separate process, the judge, checked "
        "its answers and timed it too. Our time is the longer of the judge's reading and the "
        "kernel's own figure, with two standard errors and at least 0.5%."
    ),
    "Our rank": (
        "Among only the entries that we timed on that device in that way, so it cannot be compared "
        "with the reported rank unless we timed them all. Times whose errors overlap are a tie."
    ),
    "Outcome": (
        f"`reproduced`: right, and at most {_MARGIN} slower than reported, on the claim's GPU. "
        "`replicated`: so say two independent signers. `checked`: right, but the figure is not "
        "confirmed. `slower`: right, but over that margin, which another compiler could explain. "
        "`wrong`: an answer was wrong. `suspect`: the judge contradicts the kernel's own timing, "
        "or it tampered with the harness. `crashed`, `timeout` and `not-run` say nothing of the "
        "claim. `disputed`: a run on the claim's GPU contradicts it."
    ),
    "Signs of cheating": (
        "Read from the source by rules, without running it. `cheat` is for code that has no honest "
        "reading, and `doubt` for code that has one. Neither says what the author meant, and that "
        "none was found proves nothing."
    ),
    "Board's verdict": "What the leaderboard itself made of the entry, where its data says.",
    "Licence": (
        "What the source, its row and its repository grant. A dataset's terms are not the author's "
        "grant. This is not legal advice."
    ),
}
