import { lazy } from "react";
import { present } from "../shell/modal";

const SettingsDialog = lazy(() => import("./SettingsDialog"));

/** Opens Settings at the page with that title. */
export const showSettingsPage = (title?: string) =>
  present((close) => <SettingsDialog first={title} onClose={close} />);

export const showSettings = () => showSettingsPage();
