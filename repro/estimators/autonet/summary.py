"""What AutoNet chose and what to expect of it, in plain words."""

from collections.abc import Sequence

from scipy.stats import binomtest

from repro.estimators.members import Member
from repro.heads.ridge.fit import MOST_EXACT, Regression

HEAD_WORDS = {
    "ridge": "takes the class of the largest output",
    "class-mean": "takes the class whose mean output is nearest by cosine",
}


def describe(member: Member) -> str:
    size = "at {}×{} pixels".format(*member.size)
    kernel = "a linear kernel" if member.kernel == "linear" else "an RBF kernel"
    if not member.grid:
        return f"PCANet {size}, in blocks of {member.network['block_size']}, with {kernel}"
    mirror = " that treats mirror images alike" if member.invariant else ""
    return f"PatchNet {size}, on a {member.grid}×{member.grid} grid, with {kernel}{mirror}"


def summarise(members: Sequence[Member], regression: Regression, grouped: bool) -> str:
    count, n, validation = len(members), len(regression.solution.dual_coef), regression.validation
    lines = ["AutoNet chose " + ("one kernel:" if count == 1 else f"the mean of {count} kernels:")]
    lines += [f"  {describe(member)}" for member in members]
    lines += [
        f"It fits ridge regression (α = {regression.penalty:g}) and {HEAD_WORDS[regression.head]}."
    ]
    if validation is None:
        lines += [
            f"No {'group' if grouped else 'image'} could be held out without losing its class, so "
            "these are defaults, the accuracy is unknown and the probabilities are not calibrated."
        ]
        return "\n".join(lines)
    right = round(validation.accuracy * validation.count)
    low, high = binomtest(right, validation.count).proportion_ci(method="wilson")
    # Images of one group are not independent, so an interval from their count would be too narrow.
    interval = "" if grouped else f" (95% interval {100 * low:.0f} to {100 * high:.0f})"
    manner = "a group at a time" if grouped else "one at a time"
    if n > MOST_EXACT:
        manner = "in whole groups" if grouped else "together"
    lines += [
        f"Expect about {100 * validation.accuracy:.0f}%{interval} on new "
        f"{'groups' if grouped else 'images'} like these: {right:,} of {validation.count:,} "
        f"training images were right when held out {manner}.",
        "They also guided the choice, so that is slightly optimistic.",
    ]
    if n <= MOST_EXACT and validation.count < n:
        lines += [
            f"It leaves out {n - validation.count:,} whose class had nothing else to learn from."
        ]
    return "\n".join(lines)
