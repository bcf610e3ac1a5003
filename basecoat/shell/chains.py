"""Flatten lists, pipelines and sequences into their statements, and tell whose failure the shell would report.

The grammar's nesting does not follow the shell's precedence once there is a redirection, and it puts the rest of a line
such as `cat <<EOF | sh` inside the here-document's node. So we take only its order of statements and operators.
"""

from typing import NamedTuple

from tree_sitter import Node

REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")

_PIPES = ("|", "|&")
_OPERATORS = ("&&", "||", "&", *_PIPES)


class Link(NamedTuple):
    """A statement in a chain."""

    node: Node
    redirects: tuple[Node, ...]
    operator: str = ""  # What follows it. Empty for `;`, a new line or the end.
    masked: bool = False  # It stands beside `||`, or runs in the background.
    final: bool = True  # No `;` or new line has another statement after it.

    def is_hidden(self, options: frozenset[str]) -> bool:
        """Return whether the chain can succeed without this statement having passed, given the options of `set`."""
        if self.masked or (self.operator in _PIPES and "pipefail" not in options):
            return True
        return not self.final and ("-e" not in options or self.operator == "&&")


def links(statements: list[Node], redirects: tuple[Node, ...]) -> list[Link]:
    """Return the statements in these nodes, in order. `redirects` belong to the last."""
    found: list[Link] = []
    stack = _stacked(statements, redirects)
    while stack:
        node, own = stack.pop()
        body = node.child_by_field_name("body") if node.type == "redirected_statement" else None
        if node.type in ("list", "pipeline"):
            stack += _stacked(node.children, own)
        elif body is not None:
            more = tuple(child for child in node.children if child.type in REDIRECTS)
            stack += _stacked([child for redirect in more for child in _rest_of_line(redirect)], ())
            stack.append((body, more + own))
        elif node.is_named:
            found.append(Link(node, own))
        elif found:
            found[-1] = found[-1]._replace(operator=node.type)
    return _marked(found)


def _stacked(nodes: list[Node], redirects: tuple[Node, ...]) -> list[tuple[Node, tuple[Node, ...]]]:
    """Return the statements and operators among the nodes, last first."""
    kept = [node for node in reversed(nodes) if node.type in _OPERATORS or (node.is_named and node.type != "comment")]
    return [(node, () if position else redirects) for position, node in enumerate(kept)]


def _rest_of_line(redirect: Node) -> list[Node]:
    if redirect.type != "heredoc_redirect":
        return []
    right = redirect.child_by_field_name("right")
    return [child for child in redirect.children if child == right or child.type in ("pipeline", *_OPERATORS)]


def _marked(found: list[Link]) -> list[Link]:
    """Fill in `masked` and `final`, which depend on what follows."""
    masked, final = False, True
    for position in reversed(range(len(found))):
        link = found[position]
        following = found[position + 1 : position + 2]
        if link.operator in ("", "&"):
            masked = link.operator == "&"
            final = not following
        elif link.operator == "||" and not (following and following[0].node.text in (b"exit", b"exit 1", b"exit $?")):
            masked = True
        is_fallback = position > 0 and found[position - 1].operator == "||"
        found[position] = link._replace(masked=masked or is_fallback, final=final)
    return found
