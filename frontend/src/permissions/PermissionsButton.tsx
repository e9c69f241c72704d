import { Shield } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Button } from "../design/Button";
import { useShownProject } from "../projects/project";

const PermissionsPanel = lazy(() => import("./PermissionsPanel"));

export function PermissionsButton() {
  const project = useShownProject();
  const [open, setOpen] = useState(false);
  if (!project) return null;
  return (
    <>
      <Button aria-haspopup="dialog" className="shrink-0" onClick={() => setOpen(true)}>
        <Shield className="size-3.5" />
        Permissions
      </Button>
      <Suspense>{open && <PermissionsPanel project={project} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
