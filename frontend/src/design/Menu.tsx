import { deferred } from "../shell/deferred";
import { MenuButton } from "./MenuButton";

/** A DropdownMenu whose library stays out of the first paint. */
export const Menu = deferred(
  () => import("./DropdownMenu"),
  ({ icon, text, disabled }) => <MenuButton icon={icon} text={text} disabled={disabled} inert aria-hidden />,
);
