"""The flags that `remember` and `edit` share."""

from typing import Annotated

import typer

from basecoat.model import CATEGORIES, MOMENTS

_GUARDS = "Guards"


Category = Annotated[str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(CATEGORIES)}.")]
Cite = Annotated[
    list[str] | None,
    typer.Option(metavar="PATH[:FIRST[-LAST]]", help="Code that shows it. If those lines change, the memory is stale."),
]
ApplyTo = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="The files it is about.")]
Trigger = Annotated[list[str] | None, typer.Option(metavar="WORDS", help="Words that should bring it to mind.")]
Command = Annotated[list[str] | None, typer.Option(metavar="WORDS", help="A command that it arrives with.")]
When = Annotated[list[str] | None, typer.Option(metavar="MOMENT", help=f"When it arrives: {', '.join(MOMENTS)}.")]
Until = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day on which it holds.")]

ForbidCommand = Annotated[
    list[str] | None,
    typer.Option(metavar="WORDS", help="A program with these words, in this order.", rich_help_panel=_GUARDS),
]
Unless = Annotated[
    list[str] | None,
    typer.Option(metavar="WORD", help="What excuses it, as in --unless=--frozen.", rich_help_panel=_GUARDS),
]
ForbidEdit = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="A change to such a file.", rich_help_panel=_GUARDS)
]
ForbidText = Annotated[
    list[str] | None, typer.Option(metavar="REGEX", help="An added line that matches.", rich_help_panel=_GUARDS)
]
ForbidCode = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Added code that matches an ast-grep pattern.", rich_help_panel=_GUARDS),
]
RequireCommand = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WORDS", help="A commit, unless this has passed since the last edit.", rich_help_panel=_GUARDS
    ),
]
CommitFormat = Annotated[
    list[str] | None,
    typer.Option(metavar="REGEX", help="A commit whose subject does not match.", rich_help_panel=_GUARDS),
]
TitleFormat = Annotated[
    list[str] | None,
    typer.Option(metavar="REGEX", help="A pull request whose title does not match.", rich_help_panel=_GUARDS),
]
Block = Annotated[
    bool | None, typer.Option("--block/--no-block", help="Always deny, or remind once.", rich_help_panel=_GUARDS)
]
NoGuards = Annotated[bool, typer.Option("--no-guards", help="Remove the guards that it has.", rich_help_panel=_GUARDS)]
