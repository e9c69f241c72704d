import { Server } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Button } from "../design/Button";

const ServerDialog = lazy(() => import("./ServerDialog"));

export function AddServerButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <Server className="size-3.5" />
        Add any other server…
      </Button>
      <Suspense>{open && <ServerDialog onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
