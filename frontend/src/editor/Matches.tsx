import { Fragment } from "react";
import { FileLink } from "./FileLink";
import { match } from "./place";

/** What grep printed, with each PATH:LINE as a way to that place. */
export function Matches({ text }: { text: string }) {
  return text.split(/^/m).map((row, i) => {
    const [place, path, line] = match.exec(row) ?? [];
    if (!place || !path) return row;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: a result's lines never move
      <Fragment key={i}>
        <FileLink path={path} line={Number(line)} className="select-text text-left text-blue">
          {path}:{line}
        </FileLink>
        {row.slice(place.length - 1)}
      </Fragment>
    );
  });
}
