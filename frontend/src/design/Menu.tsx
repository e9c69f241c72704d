import { deferred } from "../shell/deferred";
import { MenuButton } from "./MenuButton";

/** A DropdownMenu whose library stays out of the first paint. */
export const Menu = deferred(
  () => import("./DropdownMenu"),
  ({ icon, text, brief, disabled }) => <MenuButton {...{ icon, text, brief, disabled }} inert aria-hidden />,
);
