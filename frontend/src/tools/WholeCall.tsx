import { Exact, ExactBlock } from "../design/Exact";
import type { ToolCall } from "../gen/sdk/pb/message_pb";
import { fieldsOf } from "./fields";

function lookOf(name: string) {
  if (/^edits\.\d+\.oldText$/.test(name)) return { label: "replace", wash: "bg-bad-wash" };
  if (/^edits\.\d+\.newText$/.test(name)) return { label: "with", wash: "bg-good-wash" };
  return { label: name, wash: "" };
}

/** All of a call's arguments, uncut, for the user to approve. */
export function WholeCall({ call }: { call: ToolCall }) {
  return (
    <dl className="panel divide-y divide-line">
      {fieldsOf(call.arguments).map(({ name, text }, i) => {
        const { label, wash } = lookOf(name);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a call's fields never move, and two may share a name
          <div key={i} className={`flex ${wash}`}>
            <dt className="w-20 shrink-0 py-2 pl-3 text-muted text-xs/5">
              <Exact text={label} />
            </dt>
            <dd className="min-w-0">
              <ExactBlock text={text} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
