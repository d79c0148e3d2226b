import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { classes } from "./format";

interface Props extends ComponentProps<"button"> {
  tone?: "primary" | "quiet" | "danger";
  icon?: LucideIcon;
}

/** A button with only an icon is named by its title. */
export function Button({ tone, icon: Icon, children, className, ...rest }: Props) {
  return (
    <button
      type="button"
      className={classes("button", tone, !children && "icon", className)}
      aria-label={children ? undefined : rest.title}
      {...rest}
    >
      {Icon && <Icon size={15} />}
      {children}
    </button>
  );
}
