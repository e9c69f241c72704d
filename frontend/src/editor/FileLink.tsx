import type { ComponentProps } from "react";
import { client } from "../host/client";
import { useShownFolder } from "../projects/project";
import { attempt } from "../shell/receipt";

type Props = ComponentProps<"button"> & { path: string; line?: number };

/** Opens a file of the project in the user's editor. */
export function FileLink({ path, line, className = "", ...rest }: Props) {
  const project = useShownFolder();
  const name = `Open ${path}${line ? ` at line ${line}` : ""} in your editor`;
  return (
    // biome-ignore lint/a11y/useSemanticElements: it leads to a place that has no address
    <button
      type="button"
      role="link"
      aria-label={name}
      title={name}
      onClick={() => attempt(() => client.openFile({ project, path, line }))}
      className={`cursor-pointer rounded-sm hover:text-ink hover:underline ${className}`}
      {...rest}
    />
  );
}
