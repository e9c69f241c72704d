import { Blocks, BookOpen, EyeOff, SquareArrowOutUpRight } from "lucide-react";
import { useMemo } from "react";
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
import { describeCall } from "./describe";
import { diffLines } from "./diff";
import { Output } from "./Output";
import { PageView } from "./PageView";
import { RunMyself } from "./RunMyself";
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
          </>
        }
        action={
          file &&
          result &&
          !failure && (
            <FileLink
              path={file.path}
              line={diff.find(({ sign }) => sign !== " ")?.now ?? file.line}
              className="-mr-5.5 ml-0.5 p-1 text-muted"
            >
              <SquareArrowOutUpRight className="size-3" />
            </FileLink>
          )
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
              : !result?.diff && tool !== "job" && tool !== "recall" && <Output text={args} />}
          {diff.length > 0 ? (
            <DiffView lines={diff} path={file?.path} />
          ) : page && output && !failure ? (
            <PageView text={output} />
          ) : (
            <Output text={output} keep={shell ? "end" : "start"} matches={tool === "grep" && !failure} />
          )}
          {result?.whole && <WholeOutput whole={result.whole} />}
        </div>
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
      {current && !own && command && subject && failure && <RunMyself call={current} />}
    </div>
  );
}
