import { useEffect, useRef, useState } from "react";
import { Snippet } from "../design/Snippet";
import { highlight, type Span } from "./highlight";

export function CodeBlock({ language, code }: { language: string; code: string }) {
  const [done, setDone] = useState({ code: "", spans: [] as Span[] });
  const busy = useRef(false);

  // One request at a time. Its answer runs this again if the code has grown meanwhile.
  useEffect(() => {
    if (!language || busy.current || done.code === code) return;
    busy.current = true;
    highlight(language, code).then((spans) => {
      busy.current = false;
      setDone({ code, spans });
    });
  }, [language, code, done]);

  const coloured = done.spans.length > 0 && code.startsWith(done.code);
  return (
    <Snippet caption={language || "text"} text={code}>
      {coloured ? (
        <>
          {done.spans.map(({ text, color }, i) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: spans have no state
            <span key={i} style={{ color }}>
              {text}
            </span>
          ))}
          {code.slice(done.code.length)}
        </>
      ) : (
        code
      )}
    </Snippet>
  );
}
