import type { ComponentType } from "react";
import { create } from "zustand";
import { painted } from "./painted";

/** The first calls to the host go ahead of the code. */
const headStartMs = 30;
const due = painted.then(() => new Promise((resolve) => setTimeout(resolve, headStartMs)));

/**
 * A component whose code is fetched after the first paint. Until then `Meanwhile` stands in.
 * React's `lazy` would fetch it during that paint, and then hold it back for 300 ms.
 */
export function deferred<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
  Meanwhile: ComponentType<Props> = () => null,
) {
  const useView = create(() => ({ View: Meanwhile }));
  due.then(load).then((loaded) => useView.setState({ View: loaded.default }));
  return function Deferred(props: Props) {
    const { View } = useView();
    return <View {...props} />;
  };
}
