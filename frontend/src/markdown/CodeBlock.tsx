import { memo, useEffect, useId, useRef, useState } from "react";
import { Snippet } from "../design/Snippet";
import { forget, highlight, type Span } from "./highlight";
import { inPieces } from "./lines";

type Coloured = { code: string; language: string; spans: Span[] };

/** Later pieces stay plain: they would make too many elements. */
const colouredPieces = 200;

export function CodeBlock({ language, code }: { language: string; code: string }) {
  const block = useId();
  const pieces = inPieces(code);
  const [done, setDone] = useState<Coloured[]>([]);
  const busy = useRef(false);
  const index = pieces.findIndex((piece, i) => done[i]?.code !== piece || done[i].language !== language);
  const next = pieces[index];

  // One piece at a time, since each goes on from the one before. Its answer runs this again.
  useEffect(() => {
    if (!language || busy.current || !next || index >= colouredPieces) return;
    busy.current = true;
    highlight({ block, index, language, code: next }).then((spans) => {
      busy.current = false;
      setDone([...done.slice(0, index), { code: next, language, spans }]);
    });
  }, [block, language, index, next, done]);
  useEffect(() => () => forget(block), [block]);

  return (
    <Snippet caption={language || "text"} text={code}>
      {pieces.map((piece, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever added at the end
        <Piece key={i} code={piece} done={done[i]} />
      ))}
    </Snippet>
  );
}

const Piece = memo(function Piece({ code, done }: { code: string; done?: Coloured }) {
  if (!done?.spans.length || !code.startsWith(done.code)) return <span className="block">{code}</span>;
  return (
    <span className="block">
      {done.spans.map(({ text, color }, i) =>
        color ? (
          // biome-ignore lint/suspicious/noArrayIndexKey: spans have no state
          <span key={i} style={{ color }}>
            {text}
          </span>
        ) : (
          text
        ),
      )}
      {code.slice(done.code.length)}
    </span>
  );
});
