import { TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Decision } from "./Decision";

type Props = { title: string; children: ReactNode; actions: ReactNode };

/** The second step of something risky. It takes the focus itself, so a repeated Enter confirms nothing. */
export function Confirmation({ title, children, actions }: Props) {
  const box = useRef<HTMLFieldSetElement>(null);
  useEffect(() => box.current?.focus(), []);
  return (
    <Decision ref={box} icon={TriangleAlert} title={title} actions={actions}>
      {children}
    </Decision>
  );
}
