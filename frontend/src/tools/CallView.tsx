import { Blocks, BookOpen, EyeOff, SquareArrowOutUpRight, SquareTerminal } from "lucide-react";
import { useMemo, useState } from "react";
import { Button } from "../design/Button";
import { Disclosure } from "../design/Disclosure";
import { Spinner } from "../design/Spinner";
import { FileLink } from "../editor/FileLink";
import { Pictures } from "../images/Pictures";
import { serverOf } from "../mcp/names";
import { DenialView } from "../permissions/DenialView";
import { Questions } from "../questions/Questions";
import type { CallRow } from "../transcript/rows";
import { useTranscript } from "../transcript/store";
import { DiffSize, DiffView } from "./DiffView";
import { describeCall, tally } from "./describe";
import { diffLines } from "./diff";
import { Output } from "./Output";
import { PageView } from "./PageView";
import { RunMyself } from "./RunMyself";
import { WholeCall } from "./WholeCall";
import { WholeOutput } from "./WholeOutput";

/** A command longer than this may not fit on its line, so the details repeat it. */
const lineLength = 48;

/** A tool call, from its first delta to its result. */
export function CallView({ call, result, own, streaming, superseded }: CallRow) {
  const current = superseded ? undefined : call;
  const live = useTranscript(({ calls }) => (current && !result ? calls.get(current.id) : undefined));
  const tool = call?.name ?? result?.tool ?? "";
  const args = call?.arguments ?? "";
  const { icon: Icon, verb: usual, subject, file } = useMemo(() => describeCall(tool, args), [tool, args]);
  const diff = useMemo(() => (result?.diff ? diffLines(result.diff) : []), [result]);
  const command = tool === "bash";
  const page = tool === "fetch";
  const shell = command || tool === "job";
  const verb = own ? (command ? "Your command" : "Attach") : usual;
  const plugin = result?.plugin ?? live?.plugin;
  const server = plugin && serverOf(plugin);
  const output = result ? result.diff || result.text : (live?.output ?? "");
  // A job that was told to stop has an exit status, and hasn't failed.
  const failure = result?.isError && (result.exitCode ? `exit ${result.exitCode}` : "failed");
  const found = useMemo(
    () => (result && !result.isError && !result.whole ? tally(tool, result.text) : ""),
    [tool, result],
  );
  const refused = failure && (tool === "edit" || tool === "write") ? call : undefined;
  const [rerunning, setRerunning] = useState(false);
  const rerun = !own && command && subject && failure ? current : undefined;
  // Leaving the sandbox is put forward only if the sandbox was in the way.
  const denied = Boolean(result?.denials.length);

  return (
    // biome-ignore lint/a11y/useSemanticElements: this groups no form controls
    <div
      role="group"
      aria-label={`${verb} ${subject}`}
      className={own && !command ? "-mt-4 mb-4" : undefined}
    >
      <Disclosure
        suggested={shell ? output !== "" : Boolean(result?.diff || failure)}
        summary={
          <>
            {live || streaming ? <Spinner /> : <Icon className="size-3.5" />}
            <span className="max-w-1/2 shrink-0 truncate">{verb}</span>
            <code className="truncate text-ink text-xs">{subject}</code>
            {diff.length > 0 && <DiffSize lines={diff} />}
            {found && <span className="shrink-0 text-xs">{found}</span>}
          </>
        }
        action={
          <span className="flex w-7 shrink-0 justify-center">
            {file && result && !failure && (
              <FileLink
                path={file.path}
                line={diff.find(({ sign }) => sign !== " ")?.now ?? file.line}
                className="p-1.5 text-muted"
              >
                <SquareArrowOutUpRight className="size-3" />
              </FileLink>
            )}
            {rerun && !denied && (
              <Button label="Run it myself…" onClick={() => setRerunning(true)}>
                <SquareTerminal className="size-3.5" />
              </Button>
            )}
          </span>
        }
        aside={
          <>
            {own?.private && (
              <span className="flex items-center gap-1">
                <EyeOff className="size-3" />
                Kept from the model
              </span>
            )}
            {failure && <span className="text-bad">{failure}</span>}
            {plugin && (
              <span
                title={server ? `Run by the MCP server ${server}` : `Run by the ${plugin} plugin`}
                className="flex items-center gap-1"
              >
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
            : page
              ? subject.length > lineLength && <Output text={subject} />
              : !result?.diff && !refused && tool !== "job" && tool !== "recall" && <Output text={args} />}
          {diff.length > 0 ? (
            <DiffView lines={diff} path={file?.path} />
          ) : page && output && !failure ? (
            <PageView text={output} />
          ) : (
            <Output text={output} keep={shell ? "end" : "start"} matches={tool === "grep" && !failure} />
          )}
          {result?.whole && <WholeOutput whole={result.whole} />}
        </div>
        {refused && (
          <div className="mt-1 pl-3">
            <Disclosure summary="What it tried">
              <WholeCall call={refused} />
            </Disclosure>
          </div>
        )}
      </Disclosure>
      {result && <Pictures images={result.images} className="pt-0.5 pb-2 pl-5.5" />}
      {result?.instructions.map(({ path, text }) => (
        <div key={path} className="pl-5.5">
          <Disclosure
            summary={
              <>
                <BookOpen className="size-3.5" />
                <span className="shrink-0">Brought instructions from</span>
                <code className="truncate text-ink text-xs">{path}</code>
              </>
            }
          >
            <div className="panel">
              <Output text={text} />
            </div>
          </Disclosure>
        </div>
      ))}
      {current && !result && <Questions call={current} />}
      {result?.denials.map((denial) => (
        <DenialView key={denial.text} denial={denial} />
      ))}
      {rerun && denied && !rerunning && (
        <div className="-mt-1 flex justify-end">
          <Button onClick={() => setRerunning(true)}>
            <SquareTerminal className="size-3.5" />
            Run it myself…
          </Button>
        </div>
      )}
      {rerun && rerunning && <RunMyself call={rerun} onClose={() => setRerunning(false)} />}
    </div>
  );
}
