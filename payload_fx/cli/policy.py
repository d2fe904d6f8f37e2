"""`payload-fx policy`: questions about policies."""

from collections.abc import Iterable, Sequence
from typing import Annotated, TypeAlias, get_args

import typer

from payload_fx.access.policy import Policy, guard_of
from payload_fx.cli import options
from payload_fx.cli.files import read_json, read_policies, read_policy, require_one_stdin
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import FOUND_FAULTS, BadInput, name_file, show, show_json
from payload_fx.policy_tools.check import Kind, check_policies
from payload_fx.policy_tools.compare import widening
from payload_fx.policy_tools.explain import Operation, explain
from payload_fx.policy_tools.flows import Kind as FlowKind
from payload_fx.policy_tools.flows import flows
from payload_fx.policy_tools.narrow import narrow
from payload_fx.policy_tools.reach import DEFAULT_STEPS
from payload_fx.policy_tools.table import access_table
from payload_fx.problems import printable
from payload_fx.records import unwrap
from payload_fx.values import DEFAULT_LIMITS

app = typer.Typer(help="Explain, check and compare policies.", no_args_is_help=True, rich_markup_mode=None)

_Sample: TypeAlias = Annotated[str, argument("PAYLOAD", "A sample payload.")]
_Policies: TypeAlias = Annotated[list[str], argument("POLICY...", "Files, each with one policy or several.")]
_AsJson: TypeAlias = Annotated[bool, option("--json", "Print JSON alone.")]
_MAX_STEPS = option("--max-steps N", "Give up after this much work.", least=1)
_MaxSteps: TypeAlias = Annotated[int, _MAX_STEPS]


@app.command("explain")
def explain_path(
    path: Annotated[str, argument("PATH", "A path from the payload root.", is_text=True)],
    operation: Annotated[
        Operation | None, argument("[OPERATION]", "read, add, update, delete or append. Default: all.")
    ] = None,
    policy: options.PolicyFile = None,
    agent: options.Agent = None,
    read: options.Read = None,
    write: options.Write = None,
    scope: options.Scope = None,
    payload: Annotated[
        str | None, option("--payload FILE", "Gives selectors their items, and tells an index from a key.")
    ] = None,
    as_json: _AsJson = False,
) -> None:
    """Give the verdict on a place, and the pattern that decided it."""
    require_one_stdin(policy, payload)
    chosen = read_policy(policy, agent, read, write, scope)
    sample = None if payload is None else read_json(payload)
    has_append = guard_of(chosen, DEFAULT_LIMITS).write.has_append
    usual = [each for each in get_args(Operation) if each != "append" or has_append]
    operations = usual if operation is None else [operation]
    explanations = [unwrap(explain(chosen, path, each, payload=sample)) for each in operations]
    _report(as_json, [explanation.to_json() for explanation in explanations], map(str, explanations))


@app.command()
def check(
    payload: _Sample,
    policies: _Policies,
    ignore: Annotated[list[str] | None, option("--ignore KIND", "A kind to leave out. Repeatable.")] = None,
    max_steps: _MaxSteps = DEFAULT_STEPS,
    as_json: _AsJson = False,
) -> None:
    """List likely mistakes. Exit 1 if there are any."""
    require_one_stdin(payload, *policies)
    ignored = set(ignore or ())
    if not ignored <= set(get_args(Kind)):
        raise BadInput(f"--ignore takes one of {', '.join(get_args(Kind))}")
    found = unwrap(check_policies(read_json(payload), _read_all(policies), max_steps=max_steps))
    issues = [issue for issue in found if issue.kind not in ignored]
    lines = [f"{issue} ({issue.kind})" for issue in issues] or ["No issues."]
    _report(as_json, [issue.to_json() for issue in issues], lines, is_fault=bool(issues))


@app.command()
def table(
    payload: _Sample,
    policies: _Policies,
    depth: Annotated[int | None, option("--depth N", "Go no deeper.", least=1)] = None,
    as_json: _AsJson = False,
) -> None:
    """Show who can read and write what."""
    require_one_stdin(payload, *policies)
    access = unwrap(access_table(read_json(payload), _read_all(policies), depth=depth))
    _report(as_json, access.to_json(), [str(access)])


@app.command("narrow")
def narrow_policy(
    policy: Annotated[str, argument("POLICY", "What the delegate asks for.")],
    parent: Annotated[str, argument("PARENT", "The policy that it may not exceed.")],
    agent: options.Agent = None,
    parent_agent: Annotated[
        str | None, option("--parent-agent NAME", "Picks the parent from several.", is_text=True)
    ] = None,
    max_steps: _MaxSteps = DEFAULT_STEPS,
) -> None:
    """Print a policy cut down to what its parent allows."""
    require_one_stdin(policy, parent)
    narrowed = narrow(read_policy(policy, agent), read_policy(parent, parent_agent), max_steps=max_steps)
    show_json(unwrap(narrowed).to_json())


@app.command()
def compare(
    new: Annotated[str, argument("NEW", "The policies after a change.")],
    old: Annotated[str, argument("OLD", "The policies before it.")],
    max_steps: _MaxSteps = DEFAULT_STEPS,
    as_json: _AsJson = False,
) -> None:
    """Say whether NEW allows anything that OLD does not, for any payload. Exit 1 if it does."""
    require_one_stdin(new, old)
    found = [
        (policy.agent, example)
        for policy, baseline in _paired(read_policies(new), read_policies(old))
        for example in unwrap(widening(policy, baseline, max_steps=max_steps))
    ]
    lines = [f"{printable(agent or 'The policy')} now {example}" for agent, example in found]
    data = [{"agent": agent, **example.to_json()} for agent, example in found]
    _report(as_json, data, lines or ["Nothing is allowed that was not before."], is_fault=bool(found))


@app.command("flows")
def list_flows(
    pattern: Annotated[str, argument("PATTERN", "The places to follow, such as '**.ssn'.", is_text=True)],
    policies: _Policies,
    kind: Annotated[FlowKind | None, option("--kind KIND", "leak or steer. Default: both.")] = None,
    direct: Annotated[bool, option("--direct", "Leave out chains that pass on only hints.")] = False,
    payload: Annotated[
        str | None, option("--payload FILE", "Narrows PATTERN to the places that this sample has.")
    ] = None,
    is_check: Annotated[bool, option("--check", "Exit 1 if there is a chain.")] = False,
    max_steps: Annotated[int | None, _MAX_STEPS] = None,
    as_json: _AsJson = False,
) -> None:
    """List the chains of agents by which a place could leak or be steered, shortest first."""
    require_one_stdin(payload, *policies)
    sample = None if payload is None else read_json(payload)
    every = unwrap(flows(_read_all(policies), pattern, kind=kind, payload=sample, max_steps=max_steps))
    found = [flow for flow in every if flow.direct or not direct]
    lines = [str(flow) for flow in found] or ["No chains."]
    _report(as_json, [flow.to_json() for flow in found], lines, is_fault=is_check and bool(found))


def _report(as_json: bool, data: object, lines: Iterable[str], *, is_fault: bool = False) -> None:
    if as_json:
        show_json(data)
    else:
        show(lines)
    if is_fault:
        raise typer.Exit(FOUND_FAULTS)


def _read_all(files: Sequence[str]) -> list[Policy]:
    """A lone policy with no agent goes by its file's name."""
    return [
        policy.replace(agent=name_file(file)) if policy.agent is None and len(policies) == 1 else policy
        for file, policies in ((file, read_policies(file)) for file in files)
        for policy in policies
    ]


def _paired(new: Sequence[Policy], old: Sequence[Policy]) -> list[tuple[Policy, Policy]]:
    """Several policies pair by agent, and a new agent had no access before."""
    if len(new) == len(old) == 1:
        return [(new[0], old[0])]
    baselines = {policy.agent: policy for policy in old}
    return [(policy, baselines.get(policy.agent, Policy())) for policy in new]
