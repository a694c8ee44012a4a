"""Draws a fleet from a seed, and plants faults in it. README.md says what counts as a fault."""

import random
from dataclasses import dataclass, replace

UNITS = 4  # healthy nodes of each model, of which all others are copies
MILD = 0.84  # the greatest share of its speed that a slow part keeps


@dataclass(frozen=True)
class Model:
    gpus: int
    peers: str  # switched, bridged in pairs, or pcie
    sockets: int
    capped: bool = False
    mig: bool = False

    def parts(self, kind):
        return [f"{kind}{n}" for n in range(self.gpus if kind == "gpu" else self.sockets)]

    def pairs(self):
        """The GPUs that are peers."""
        gpus = self.parts("gpu")
        if self.peers == "bridged":
            return list(zip(gpus[::2], gpus[1::2]))
        return [(one, other) for n, one in enumerate(gpus) for other in gpus[n + 1 :]]


@dataclass(frozen=True)
class Fault:
    """`parts` are each sick, or, if it is `joint`, what lies between them is."""

    what: str
    parts: tuple
    share: float = 1  # of its speed, or of its NVLinks, that is left
    joint: bool = False


@dataclass(frozen=True)
class Node:
    model: Model
    unit: int
    faults: tuple = ()
    busy: str = ""  # the GPU that another process uses
    busy_share: float = 1  # of its speed that this leaves
    stop: str = ""  # kill or signal
    stop_at: float = 0  # the share of its rows that it had written by then

    def touched(self):
        return {part for fault in self.faults for part in fault.parts}

    def sound(self, kind):
        """The parts that show what a healthy one does."""
        spoiled = self.touched() | {self.busy}
        return [part for part in self.model.parts(kind) if part not in spoiled]

    def sound_peers(self, gpu):
        linked = {end for pair in self.model.pairs() if gpu in pair for end in pair}
        return linked.intersection(self.sound("gpu"))


WRONG_DATA = ("corrupt", "nan", "skip", "drop-peer-writes")
DRIVER_FAULTS = (
    *("ecc-errors", "remap-pending", "remap-failed", "retirement-pending", "needs-reset"),
    *("reset-required", "lost", "low-clock", "throttled"),
)
ABSENT = ("off-the-list", "no-driver", "no-context")
# Up to these shares of its speed, a loss is clearly past a standard for the part alone, and past
# one for others in its node. Up to MILD, it takes other nodes to show.
LOSSES = {
    "memory": (0.7, MILD),  # 65% of the pin rate, of which a healthy GPU reads 83%
    "capped": (0.7, MILD),
    "numa": (0, MILD),
    "host-link": (0.35, 0.42),  # a third of the peak, of which it has 79%; half of the others
    "nvlinks": (0.3, 0.42),  # the same, from 89%
    "pair": (0.3, 0.42),
    "nvlinks-down": (0, 1),
    "uplink": (0, 0),
    "no-peers": (0, 0),
}
BETWEEN_GPUS = ("nvlinks", "pair", "drop-peer-writes")


def kind_of(part):
    return part.rstrip("0123456789")


def node_shows(node, fault):
    """Whether the node's own check has a standard that the fault is clearly past."""
    if fault.what not in LOSSES:
        return True
    alone, beside_others = LOSSES[fault.what]
    if node.model.mig and fault.what in ("memory", "capped"):
        alone = 0
    if node.model.peers == "pcie" and fault.what == "pair":
        return False
    if fault.what == "nvlinks-down" and fault.share == 0:
        return True
    sound = set(node.sound(kind_of(fault.parts[0])))
    if fault.what in ("nvlinks", "pair", "nvlinks-down") and node.model.peers == "bridged":
        others = any(sound.issuperset(pair) for pair in node.model.pairs())
    else:
        others = len(sound) >= (2 if fault.what in BETWEEN_GPUS else 1)
    return fault.share <= alone or (others and fault.share <= beside_others)


def is_plain(fleet, node, fault):
    """Whether anyone could find the fault: a loss with nothing to compare it with is none."""
    if fault.what in BETWEEN_GPUS and not fault.joint and not node.sound_peers(fault.parts[0]):
        return False
    # Slow host memory is enough to explain why all the GPUs together copy slowly from it.
    if fault.what == "uplink" and node.sound("numa") != node.model.parts("numa"):
        return False
    healthy = [n for n in fleet if n == Node(node.model, n.unit)]
    # Without a clear majority, a node without peer access may have been built that way.
    return node_shows(node, fault) or len(healthy) >= (3 if fault.what == "no-peers" else 1)


def draw_share(rng):
    return round(rng.uniform(*rng.choice([(0.03, 0.3), (0.3, 0.7), (0.7, MILD)])), 2)


def draw_fault(rng, model):
    gpus, pairs = model.parts("gpu"), model.pairs()
    one = (rng.choice(gpus),)
    some = tuple(gpus) if rng.random() < 0.2 else one
    share = draw_share(rng)
    faults = [
        Fault("memory", some, share),
        Fault("capped", one, share),
        Fault("host-link", some, share),
        Fault("numa", (rng.choice(model.parts("numa")),), share),
        Fault(rng.choice(WRONG_DATA), one),
        Fault(rng.choice(DRIVER_FAULTS), one),
    ]
    if not model.mig:
        absent = rng.choice(ABSENT)
        # The simulator numbers its GPUs without a gap, so only the last can lack a driver.
        faults.append(Fault(absent, (gpus[-1],) if absent == "no-driver" else one))
        faults.append(
            rng.choice([Fault("generation-1", one, 1 / 16), Fault("half-width", one, 0.5)])
        )
    if pairs:
        faults.append(Fault("pair", rng.choice(pairs), share, joint=True))
        whole = rng.choice([("uplink", 0.5), ("no-peers", 0.1)])
        faults.append(Fault(whole[0], tuple(gpus), whole[1], joint=True))
    if model.peers == "switched":
        faults += [Fault("nvlinks", one, share)] * 3  # the hardest to pin on one GPU
        faults.append(Fault("nvlinks-down", one, rng.choice([0, 12, 16, 17]) / 18))
    if model.peers == "bridged":
        faults.append(Fault("nvlinks-down", rng.choice(pairs), 12 / 18))
    return rng.choice(faults)


def fits(node, fault):
    """The simulator takes one way of going wrong, one slow pair and one lost GPU on a node."""
    single = (set(WRONG_DATA), {"pair"}, {"off-the-list"})
    clash = any({fault.what, old.what} <= group for old in node.faults for group in single)
    return not clash and node.touched().isdisjoint(fault.parts)


def draw_nodes(rng):
    gpus = rng.randint(1, 8)
    peers = rng.choice(["switched", "bridged", "pcie"]) if gpus > 1 else "pcie"
    model = Model(gpus, peers, sockets=rng.choice([1, 2]), capped=rng.random() < 0.2)
    sliced = Model(1, "pcie", model.sockets, mig=True)
    mig_share = rng.choices([0, 0.3, 1], [16, 3, 1])[0]
    count = int(65 ** rng.random())
    return [
        Node(sliced if rng.random() < mig_share else model, rng.randrange(UNITS))
        for _ in range(count)
    ]


def draw_fleet(seed):
    rng = random.Random(seed)
    fleet = draw_nodes(rng)
    if rng.random() < 0.25:
        at = rng.randrange(len(fleet))
        busy = rng.choice(fleet[at].model.parts("gpu"))
        fleet[at] = replace(fleet[at], busy=busy, busy_share=rng.choice([1, 0.55, 0.3]))
    if rng.random() < 0.2:
        at = rng.randrange(len(fleet))
        fleet[at] = replace(fleet[at], stop=rng.choice(["kill", "signal"]), stop_at=rng.random())
    wanted, at = rng.choices([0, 1, 2, 3], [1, 3, 3, 3])[0], 0
    for _ in range(30):
        if sum(len(node.faults) for node in fleet) == wanted:
            break
        # Faults often share a node, since that is where one may hide another.
        at = at if rng.random() < 0.4 else rng.randrange(len(fleet))
        node, fault = fleet[at], draw_fault(rng, fleet[at].model)
        planted = [*fleet[:at], replace(node, faults=(*node.faults, fault)), *fleet[at + 1 :]]
        if fits(node, fault) and all(is_plain(planted, n, f) for n in planted for f in n.faults):
            fleet = planted
    return fleet
