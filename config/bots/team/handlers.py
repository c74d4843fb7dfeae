"""The team's tools."""

import ast

from sayso.agents import Context, tool


@tool(repeatable=True)
def style_guide() -> str:
    """The team's rules for code."""
    return "Type every function. Name things for what they are. Comment only to say why."


@tool(repeatable=True)
def check_syntax(code: str) -> str:
    """Check that Python code parses. It is not run."""
    try:
        ast.parse(code)
    except SyntaxError as error:
        return f"Line {error.lineno}: {error.msg}"
    return "The syntax is fine."


def give_up(ctx: Context) -> None:
    ctx.state["response"] = (
        f"After three drafts the reviewer still objects: {ctx.state['reviewer']}\n\n{ctx.state['developer']}"
    )
