"""Runs one of our calls on MemberJunction's own PayloadManager."""

import json
import subprocess

_DRIVER = """
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
const { PayloadManager } = await import(pathToFileURL('ai-agents/dist/PayloadManager.js'));
console.log = console.warn = console.error = () => {};
const answers = JSON.parse(readFileSync(0, 'utf8')).map(([method, ...args]) => {
  try {
    const value = new PayloadManager()[method](...args);
    return { value: method === 'autoCorrectStrayKeys' ? args[0] : value ?? null };
  } catch (error) {
    return { error: String(error) };
  }
});
process.stdout.write(JSON.stringify(answers));
"""


def translate(call, args, options):
    """MemberJunction's method and arguments for a call of ours, or None if it has none."""
    match call:
        case "extract_downstream_payload":
            return ["extractDownstreamPayload", "agent", *args]
        case "merge_upstream_payload" if not options:
            return ["mergeUpstreamPayload", "agent", *args]
        case "apply_agent_change_request" if set(options) <= {"allowed_paths", "ignore_stray_keys"}:
            names = {"allowed_paths": "allowedPaths", "ignore_stray_keys": "ignoreStrayKeys"}
            theirs = {names[name]: value for name, value in options.items()}
            return ["applyAgentChangeRequest", *args, {"analyzeChanges": True, **theirs}]
        case "apply_sub_agent_change_request":
            return ["applySubAgentChangeRequest", *args, "agent"]
        case "auto_correct_stray_keys":
            return ["autoCorrectStrayKeys", *args, []]
        case (
            "apply_payload_scope" | "reverse_payload_scope" | "transform_change_request_paths" | "deep_merge"
        ):
            first, *rest = call.split("_")
            return [first + "".join(map(str.title, rest)), *args]
    return None


def ask(folder, calls):
    """Each answer has a `value` or an `error`."""
    done = subprocess.run(
        ["node", "--input-type=module", "--eval", _DRIVER],
        cwd=folder,
        input=json.dumps(calls),
        capture_output=True,
        encoding="utf-8",
        check=True,
        timeout=60,
    )
    return json.loads(done.stdout)
