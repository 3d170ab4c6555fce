"""Commands that search."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

import analysis
from analysis.cli.options import (
    AnyStart,
    Cipher,
    Engine,
    Format,
    Input,
    Json,
    Linear,
    Markov,
    Output,
    Picture,
    RoundRange,
    Rounds,
    Solver,
    Start,
    TimeLimit,
    show,
)
from analysis.results import tables

commands = Typer()

Model = Annotated[Literal["cells", "bits"] | None, Option(help="Default: cells, unless the layer only permutes bits.")]
MaxActive = Annotated[int | None, Option(metavar="N", help="List up to this many active S-boxes. Default: the fewest.")]


@commands.command()
def bounds(
    cipher: Cipher,
    rounds: RoundRange = None,
    linear: Linear = False,
    model: Model = None,
    engine: Engine = "auto",
    solver: Solver = None,
    start: Start = None,
    any_start: AnyStart = False,
    time_limit: TimeLimit = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Save the MILP as .lp or .mps; do not solve.")] = None,
    as_json: Json = False,
    style: Format = "text",
    picture: Picture = None,
) -> None:
    """The fewest active S-boxes, with a witness."""
    if export:
        analysis.export_milp(cipher, rounds, export, linear=linear, model=model, start=start)
        print(json.dumps({"file": str(export)}) if as_json else f"wrote {export}")
        return
    result = analysis.bounds(
        cipher,
        rounds,
        linear=linear,
        model=model,
        engine=engine,
        solver=solver,
        start=start,
        any_start=any_start,
        time_limit=time_limit,
    )
    show(result, as_json, style, picture)


@commands.command()
def graph(
    cipher: Cipher,
    layers: Annotated[int, Option(metavar="N", help="The number of S-box layers in a path.")] = 4,
    max_active: MaxActive = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="List at most this many paths.")] = 100,
    linear: Linear = False,
    as_json: Json = False,
    style: Format = "text",
    picture: Picture = None,
) -> None:
    """The activity graph of the linear layer: its self-loops and lightest paths."""
    found = analysis.activity_graph(cipher, linear=linear)
    max_active = found.min_active(layers) if max_active is None else max_active
    paths = islice(found.lightest_paths(layers, max_active), limit)
    rows = [{"active": weight, "patterns": [*map(found.hex, path)]} for weight, path in paths]
    loops = [*map(found.hex, found.self_loops())]
    if as_json:
        print(json.dumps({"edges": found.number_of_edges(), "self_loops": loops, "paths": rows}))
    else:
        print(
            f"{found}\nself-loops: {' '.join(loops)}\n\n" * (style == "text") + tables.FORMATS[style](rows).rstrip("\n")
        )
    if picture:
        from analysis.results.drawing import save

        save(found.draw(layers, max_active), picture)


@commands.command()
def truncated(
    cipher: Cipher,
    rounds: Rounds = None,
    max_active: MaxActive = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="Stop after this many trails.")] = 100_000,
    linear: Linear = False,
    start: Start = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
    style: Format = "text",
    picture: Picture = None,
) -> None:
    """All optimal truncated trails, clustered by their ends."""
    result = analysis.truncated_trails(
        cipher, rounds, max_active=max_active, linear=linear, start=start, limit=limit, time_limit=time_limit
    )
    show(result, as_json, style, picture)


@commands.command()
def impossible(
    cipher: Cipher,
    rounds: Rounds = None,
    input: Input = None,
    output: Output = None,
    linear: Linear = False,
    unit: Annotated[
        Literal["bit", "cell", "truncated"],
        Option(help="Sweep each bit, each value of each cell, or whole cells."),
    ] = "bit",
    right_pair: Annotated[bool, Option("--right-pair", help="For a possible pair, find a real key and input.")] = False,
    markov: Markov = False,
    engine: Engine = "auto",
    solver: Solver = None,
    start: Start = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
    style: Format = "text",
    picture: Picture = None,
) -> None:
    """Impossible differentials or zero-correlation hulls: one pair, or a sweep."""
    result = analysis.impossible(
        cipher,
        rounds,
        input,
        output,
        linear=linear,
        unit=unit,
        engine=engine,
        solver=solver,
        markov=markov,
        right_pair=right_pair,
        start=start,
        time_limit=time_limit,
    )
    show(result, as_json, style, picture)


@commands.command()
def reproduce(
    paper: Annotated[str | None, Argument(metavar="[PAPER]", help="princev2 or roadrunner. Default: all.")] = None,
    table: Annotated[str | None, Option(metavar="N", help="Only this table.")] = None,
    full: Annotated[bool, Option("--full", help="Add the slow computations.")] = False,
    as_json: Json = False,
    style: Format = "text",
) -> None:
    """Recompute the papers' claims, beside their printed values."""
    result = analysis.reproduce(paper, table, full=full)
    show(result, as_json, style)
    if not result.passed:
        raise Exit(1)
