import { Blocks } from "lucide-react";
import { useMemo } from "react";
import { Disclosure } from "../design/Disclosure";
import { Spinner } from "../design/Spinner";
import type { ToolCall, ToolResult } from "../gen/sdk/pb/message_pb";
import { DenialView } from "../permissions/DenialView";
import { Questions } from "../questions/Questions";
import { useTranscript } from "../transcript/store";
import { DiffSize, DiffView } from "./DiffView";
import { describeCall } from "./describe";
import { diffLines } from "./diff";
import { Output } from "./Output";
import { RunMyself } from "./RunMyself";

/** A command longer than this may not fit on its line, so the details repeat it. */
const lineLength = 48;

type Props = { call?: ToolCall; result?: ToolResult; streaming: boolean };

/** A tool call, from its first delta to its result. */
export function CallView({ call, result, streaming }: Props) {
  const live = useTranscript(({ calls }) => call && calls.get(call.id));
  const tool = call?.name ?? result?.tool ?? "";
  const args = call?.arguments ?? "";
  const { icon: Icon, verb, subject } = useMemo(() => describeCall(tool, args), [tool, args]);
  const diff = useMemo(() => (result?.diff ? diffLines(result.diff) : []), [result]);
  const command = tool === "bash";
  const plugin = result?.plugin ?? live?.plugin;
  const output = result ? result.diff || result.text : (live?.output ?? "");
  const failure = result?.exitCode ? `exit ${result.exitCode}` : result?.isError && "failed";

  return (
    // biome-ignore lint/a11y/useSemanticElements: this groups no form controls
    <div role="group" aria-label={`${verb} ${subject}`}>
      <Disclosure
        suggested={command ? output !== "" : Boolean(result?.diff || failure)}
        summary={
          <>
            {live || streaming ? <Spinner /> : <Icon className="size-3.5" />}
            <span className="shrink-0">{verb}</span>
            <code className="truncate text-ink text-xs">{subject}</code>
            {diff.length > 0 && <DiffSize lines={diff} />}
          </>
        }
        aside={
          <>
            {failure && <span className="text-bad">{failure}</span>}
            {plugin && (
              <span title={`Run by the ${plugin} plugin`} className="flex items-center gap-1">
                <Blocks className="size-3" />
                {plugin}
              </span>
            )}
          </>
        }
      >
        <div className="panel divide-y divide-line empty:hidden">
          {command && subject
            ? (subject.length > lineLength || subject.includes("\n")) && <Output text={`$ ${subject}`} />
            : !result?.diff && <Output text={args} />}
          {diff.length > 0 ? (
            <DiffView lines={diff} />
          ) : (
            <Output text={output} keep={command ? "end" : "start"} />
          )}
        </div>
      </Disclosure>
      {call && <Questions call={call} />}
      {result?.denials.map((denial) => (
        <DenialView key={denial.text} denial={denial} />
      ))}
      {call && command && subject && failure && <RunMyself call={call} />}
    </div>
  );
}
