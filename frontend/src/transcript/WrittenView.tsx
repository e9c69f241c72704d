import { FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TextFile } from "../composer/quoted";
import { Button } from "../design/Button";
import { Dialog } from "../design/Dialog";
import { Pictures } from "../images/Pictures";
import { CodeBlock } from "../markdown/CodeBlock";
import { unfenced } from "../markdown/fenced";
import { present } from "../shell/modal";
import type { Written } from "./message";

export const bubble =
  "wrap-anywhere max-w-[85%] whitespace-pre-wrap rounded-2xl px-4 py-2 text-base empty:hidden";

/** A message of the user's: its images, a chip for each file, and its words. */
export function WrittenView({ written: { text, files, images }, look }: { written: Written; look: string }) {
  const named = files.filter(({ name }) => name);
  const given = files.flatMap(({ name, text }) => (name ? [] : text)).join("\n\n");
  return (
    <>
      <Pictures images={images} className="justify-end" />
      {named.length > 0 && (
        <div className="flex max-w-[85%] flex-wrap justify-end gap-1.5">
          {named.map((file, i) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: they never move, and two may share a name
            <FileChip key={i} file={file} />
          ))}
        </div>
      )}
      <Shortened text={text} lines={14}>
        {(shown) => <p className={`${bubble} ${look}`}>{shown}</p>}
      </Shortened>
      <Shortened text={given} lines={40}>
        {(shown) => (
          <div className={`${bubble} ${look} space-y-2 py-3`}>
            {unfenced(shown).map(
              ({ text, language }, i) =>
                // biome-ignore-start lint/suspicious/noArrayIndexKey: pieces are only ever added at the end
                language === undefined ? (
                  <p key={i}>{text}</p>
                ) : (
                  <CodeBlock key={i} language={language} code={text} />
                ),
              // biome-ignore-end lint/suspicious/noArrayIndexKey: as above
            )}
          </div>
        )}
      </Shortened>
    </>
  );
}

function FileChip({ file: { name, text } }: { file: TextFile }) {
  const open = () =>
    present((close) => (
      <Dialog title={name} className="w-3xl" onClose={close}>
        <CodeBlock language={/\.(\w+)$/.exec(name)?.[1] ?? ""} code={text} />
      </Dialog>
    ));
  return (
    <Button look="outline" aria-haspopup="dialog" className="font-normal!" onClick={open}>
      <FileText className="size-3.5 text-muted" />
      <span className="max-w-48 truncate">{name}</span>
    </Button>
  );
}

type Props = { text: string; lines: number; children: (shown: string) => ReactNode };

/** A long text shows only its start until asked. */
function Shortened({ text, lines, children }: Props) {
  const [whole, setWhole] = useState(false);
  if (!text) return null;
  const start = text
    .slice(0, 100 * lines)
    .split("\n", lines)
    .join("\n");
  const long = text.length - start.length > 200;
  return (
    <>
      {children(long && !whole ? `${start}…` : text)}
      {long && (
        <Button aria-expanded={whole} onClick={() => setWhole(!whole)}>
          {whole ? "Show less" : "Show the whole message"}
        </Button>
      )}
    </>
  );
}
