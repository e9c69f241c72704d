import type { ComponentProps } from "react";

const looks = {
  primary: "bg-ink text-page font-medium enabled:hover:opacity-85 disabled:opacity-25",
  outline: "border border-line bg-raised font-medium enabled:hover:border-edge disabled:opacity-50",
  quiet: "text-muted enabled:hover:bg-hover enabled:hover:text-ink aria-expanded:bg-hover",
};

type Props = ComponentProps<"button"> & {
  look?: keyof typeof looks;
  /** Names a button that shows only an icon. */
  label?: string;
};

export function Button({ look = "quiet", label, className = "", ...rest }: Props) {
  const shape = label ? "w-7 shrink-0 justify-center" : "min-w-0 gap-1.5 px-2.5";
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={`inline-flex h-7 items-center whitespace-nowrap rounded-lg text-sm ${shape} ${looks[look]} ${className}`}
      {...rest}
    />
  );
}
