import { type ComponentProps, lazy, Suspense } from "react";

const DropdownMenu = lazy(() => import("./DropdownMenu"));

/** A DropdownMenu whose library stays out of the first paint. */
export function Menu(props: ComponentProps<typeof DropdownMenu>) {
  return (
    <Suspense>
      <DropdownMenu {...props} />
    </Suspense>
  );
}
