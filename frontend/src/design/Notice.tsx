import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Error as Problem } from "../gen/sdk/pb/message_pb";

const tones = {
  bad: { role: "alert", box: "border-bad/20 bg-bad-wash", icon: "text-bad" },
  caution: { role: "status", box: "border-accent/20 bg-accent-wash", icon: "text-accent" },
  plain: { role: "status", box: "border-line bg-sunken", icon: "text-muted" },
};

type Props = {
  tone: keyof typeof tones;
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  /** Controls that go below the text. */
  footer?: ReactNode;
  children?: ReactNode;
};

export function Notice({ tone, icon: Icon = CircleAlert, title, action, footer, children }: Props) {
  const { role, box, icon } = tones[tone];
  return (
    <div role={role} className={`flex gap-2.5 rounded-lg border px-3 py-2.5 text-left text-sm ${box}`}>
      <Icon className={`mt-0.5 ${icon}`} />
      <div className="wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap">
        <p className="font-medium">{title}</p>
        {children && <p className="mt-0.5 text-muted">{children}</p>}
        {footer}
      </div>
      {action && <div className="-my-1 ml-auto shrink-0 self-center">{action}</div>}
    </div>
  );
}

export function ProblemNotice({ problem, ...rest }: { problem: Problem } & Pick<Props, "action" | "footer">) {
  return (
    <Notice tone="bad" title={problem.message} {...rest}>
      {problem.fix && withCode(problem.fix)}
    </Notice>
  );
}

/** The host puts a command between backticks. */
const withCode = (text: string) =>
  text.split(/`([^`\n]+)`/).map((part, i) =>
    i % 2 === 0 ? (
      part
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: a part is known only by its place
      <code key={i} className="text-ink text-xs">
        {part}
      </code>
    ),
  );
