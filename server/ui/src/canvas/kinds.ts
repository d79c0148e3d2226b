import { Cpu, Folder, Funnel, LogIn, LogOut, type LucideIcon, StickyNote } from "lucide-react";
import type { BoxKind } from "../draft/model";

export const kinds: Record<BoxKind | "labels", { title: string; icon: LucideIcon }> = {
  processors: { title: "Processor", icon: Cpu },
  inputPorts: { title: "Input port", icon: LogIn },
  outputPorts: { title: "Output port", icon: LogOut },
  funnels: { title: "Funnel", icon: Funnel },
  groups: { title: "Group", icon: Folder },
  labels: { title: "Label", icon: StickyNote },
};
