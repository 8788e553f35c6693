from itertools import islice

from hypothesis import given, settings
from hypothesis import strategies as st

from instrument.core.actions import Change, Control, Event, Note
from instrument.core.core import Core
from instrument.labels import FINGERS
from instrument.simulator.moves import Move
from instrument.simulator.player import Player

moves = st.builds(
    Move, st.floats(0.3, 2), st.sampled_from([*FINGERS, "spread", "lift"]), st.floats(0.1, 1), st.floats(0.5, 2)
)
takes = st.lists(moves, min_size=1, max_size=8).map(lambda each: Player().perform(each, 2.0))


def play(program, take):
    return list(Core(program, take.layout).play(take))


@settings(max_examples=20)
@given(takes)
def test_each_note_ends_once_and_values_stay_in_range(concert, take):
    sounding, actions = set(), play(concert, take)
    for action in actions:
        match action:
            case Note(_, target, pitch, velocity):
                assert 0 <= velocity <= 1 and 0 <= pitch <= 127
                assert ((target, pitch) in sounding) == (velocity == 0)
                sounding ^= {(target, pitch)}
            case Change(_, patch, name, value):
                parameter = concert.preset.infos[patch].parameters[name]
                assert parameter.low <= value <= parameter.high
            case Event(value=value) | Control(value=value):
                assert 0 <= value <= 1
    assert not sounding
    assert actions == sorted(actions, key=lambda action: action.seconds)


@settings(max_examples=10)
@given(takes, st.integers(50, 600))
def test_the_same_past_gives_the_same_actions_whatever_follows(concert, take, count):
    core = Core(concert, take.layout)
    early = core.begin()
    for _, stream, values in islice(take.samples(), count):
        early += core.feed(stream, values)
    whole = play(concert, take)
    assert whole[: len(early)] == early
    assert whole == play(concert, take)


def pitches(program, *moves):
    actions = play(program, Player().perform(moves, 3.0))
    return [each.pitch for each in actions if isinstance(each, Note) and each.velocity and each.target == "midi"]


def test_a_spread_adds_a_tenth_above_the_last_note(concert):
    tapped, tenth = pitches(concert, Move(0.8, "thumb"), Move(1.6, "spread", length=1))
    assert tenth == {48: 64, 52: 67, 53: 69, 55: 71, 57: 72}[tapped]


def test_a_spread_alone_plays_a_chord(concert):
    assert pitches(concert, Move(1.0, "spread", length=1)) == [48, 55, 64]
