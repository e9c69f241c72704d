import { Edge, useShare } from "../design/Edge";

const share = { key: "panel height", least: 20, usual: 36, most: 70 };

export const useHeight = () => useShare(share);

export const Divider = () => <Edge name="Panel height" side="top" share={share} />;
