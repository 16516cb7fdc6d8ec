"""XCS's macroclassifiers, with insertion and deletion."""

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger, select
from lcscore.native.maths import Number
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct, zeros
from lcscore.parameters import Settings
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Condition
from lcscore.rules.rulebook import Rulebook, SlotList
from lcscore.rules.wheel import Wheel

FITNESS_FLOOR = 1e-12
FREE_SLOT = 2**62  # as a time of birth: later than any action set
VOTE_SLACK = 1.2
FITNESS_BAND = 1.1  # how far the mean fitness may drift before the wheel is rebuilt


class Rule(Struct):
    """One cache line."""

    prediction: float
    error: float
    fitness: float
    action_set_size: float
    experience: float
    numerosity: float  # counts are floats so that updates convert nothing
    last_ga: float
    action: int


class Population(Rulebook):
    rule: Array[Rule]
    born: Array[int]  # tells a rule from a later one in the same slot
    blank: int  # the slot of a rule with no copies, which fills up the lanes of an update
    free: SlotList  # the unused slots below `top`
    births: int
    copies: int
    total_fitness: float
    size_limit: int
    deletion_experience: float
    deletion_fraction: float
    # The wheel bounds each vote as it would be at a mean fitness of `fitness_ceiling`.
    wheel: Wheel
    fitness_ceiling: float

    def __init__(self, shape: Shape, settings: Settings) -> None:
        self.size_limit = settings["population_size"]
        self.deletion_experience = settings["deletion_experience"]
        self.deletion_fraction = settings["deletion_fraction"]
        capacity = self.size_limit + shape.actions  # newcomers enter before others leave
        super().__init__(shape.bits, capacity, shape.actions)
        self.rule = zeros(capacity + 1)
        self.blank = capacity
        self.born = zeros(capacity)
        self.free = SlotList(capacity)
        self.wheel = Wheel(capacity + 1, VOTE_SLACK)

    @inline
    def vote(
        self, size: Number, numerosity: Number, experience: Number, fitness: Number, mean: float
    ) -> Number:
        """A rule's weight in deletion. It never falls as the `mean` fitness rises."""
        par = mean * numerosity
        low = select(experience > self.deletion_experience, self.deletion_fraction * par, 0.0)
        return size * numerosity * select(fitness < low, par / fitness, 1.0)

    @inline
    def vote_of(self, slot: int, mean: float) -> float:
        rule = self.rule[slot]
        return self.vote(rule.action_set_size, rule.numerosity, rule.experience, rule.fitness, mean)

    @inline
    def vote_changed(self, slot: int) -> None:
        self.wheel.allow(slot, self.vote_of(slot, self.fitness_ceiling))

    @kernel
    def insert(
        self,
        condition: Condition,
        action: int,
        prediction: float,
        error: float,
        fitness: float,
        action_set_size: float,
        time: float,
    ) -> None:
        """Add a rule that the population lacks."""
        slot = self.top
        if self.free.size:
            self.free.size -= 1
            slot = self.free.slots[self.free.size]
        self.add(slot, condition, action)
        rule = self.rule[slot]
        rule.prediction, rule.error = prediction, error
        rule.fitness, rule.action_set_size = larger(fitness, FITNESS_FLOOR), action_set_size
        rule.experience, rule.numerosity = 0.0, 1.0
        rule.last_ga, rule.action, self.born[slot] = time, action, self.births
        self.births += 1
        self.copies += 1
        self.total_fitness += rule.fitness
        self.wheel.reset(slot, action_set_size)

    @inline
    def add_copies(self, slot: int, copies: int) -> None:
        self.rule[slot].numerosity += copies
        self.copies += copies
        self.vote_changed(slot)

    @inline
    def discard(self, slot: int) -> None:
        """Remove a rule with all its copies."""
        rule = self.rule[slot]
        self.copies -= int(rule.numerosity)
        self.total_fitness -= rule.fitness
        rule.numerosity, self.born[slot] = 0.0, FREE_SLOT
        self.remove(slot)
        self.wheel.clear(slot)
        self.free.slots[self.free.size] = slot
        self.free.size += 1

    @kernel
    def delete_excess(self, random: Random) -> None:
        while self.copies > self.size_limit:
            slot = self.choose_victim(random)
            if self.rule[slot].numerosity > 1.0:
                self.rule[slot].numerosity -= 1.0
                self.copies -= 1
            else:
                self.discard(slot)

    @inline
    def choose_victim(self, random: Random) -> int:
        wheel = self.wheel
        while True:
            mean_fitness = self.total_fitness / self.copies
            lowest = self.fitness_ceiling * (1.0 / (FITNESS_BAND * FITNESS_BAND))
            if wheel.is_stale(self.top) or not lowest <= mean_fitness <= self.fitness_ceiling:
                self.rebuild_wheel()
                continue
            slot = wheel.propose(random)
            if wheel.accepts(slot, self.vote_of(slot, mean_fitness), random):
                return slot
            wheel.reset(slot, self.vote_of(slot, self.fitness_ceiling))

    @kernel
    def rebuild_wheel(self) -> None:
        self.total_fitness = 0.0  # summed afresh, which sheds its rounding errors
        for slot in range(self.top):
            if self.rule[slot].numerosity:
                self.total_fitness += self.rule[slot].fitness
        self.fitness_ceiling = FITNESS_BAND * self.total_fitness / self.copies
        for slot in range(self.top):
            self.wheel.weights[slot] = self.vote_of(slot, self.fitness_ceiling)
        self.wheel.rebuild(self.top)

    @inline
    def is_sparse(self) -> bool:
        return self.free.size > 12 + (self.top >> 4)

    @kernel
    def compact(self) -> None:
        """Move the last rules into the gaps, so that matching reads fewer words."""
        rules = self.top - self.free.size
        last = self.top - 1
        for i in range(self.free.size):
            gap = self.free.slots[i]
            if gap < rules:
                while self.rule[last].numerosity == 0.0:
                    last -= 1
                self.move(last, gap)
        self.top, self.free.size = rules, 0

    @inline
    def move(self, source: int, target: int) -> None:
        self.remove(source)
        self.add(target, self.conditions[source], self.entries[source].action)
        old, new = self.rule[source], self.rule[target]
        new.prediction, new.error, new.fitness = old.prediction, old.error, old.fitness
        new.action_set_size, new.experience = old.action_set_size, old.experience
        new.numerosity, new.last_ga, new.action = old.numerosity, old.last_ga, old.action
        old.numerosity = 0.0
        self.born[target] = self.born[source]
        self.wheel.clear(source)
        self.vote_changed(target)
