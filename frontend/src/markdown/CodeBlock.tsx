import { memo, useEffect, useId, useMemo, useRef, useState } from "react";
import { Snippet } from "../design/Snippet";
import { drawSoon, typingPause } from "../shell/pace";
import { forget, highlight, type Span } from "./highlight";
import { inPieces } from "./lines";

type Coloured = { code: string; language: string; spans: Span[] };

/** Later pieces stay plain: they would make too many elements. */
const colouredPieces = 200;

/** As many as a frame can lay out. */
const piecesAtOnce = 8;

export function CodeBlock({ language, code }: { language: string; code: string }) {
  const block = useId();
  const pieces = useMemo(() => inPieces(code), [code]);
  const [done, setDone] = useState<Coloured[]>([]);
  const busy = useRef(false);
  const gone = useRef(false);

  // One request at a time. Its answer runs this again, in case the code has grown meanwhile.
  useEffect(() => {
    const wanted = pieces.slice(0, colouredPieces);
    const from = wanted.findIndex((piece, i) => done[i]?.code !== piece || done[i].language !== language);
    if (!language || busy.current || from < 0) return;
    busy.current = true;
    const colouring = wanted.slice(from, from + piecesAtOnce).map(async (code, i) => {
      await typingPause();
      if (gone.current) return { code, language, spans: [] };
      return { code, language, spans: await highlight({ block, index: from + i, language, code }) };
    });
    Promise.all(colouring).then((coloured) =>
      drawSoon(() => {
        busy.current = false;
        setDone([...done.slice(0, from), ...coloured]);
      }),
    );
  }, [block, language, pieces, done]);
  useEffect(() => {
    gone.current = false;
    return () => {
      gone.current = true;
      forget(block);
    };
  }, [block]);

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
