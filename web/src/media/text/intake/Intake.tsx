import { PasteTexts } from "./PasteTexts";

export function Intake({ domain }: { domain: string }) {
  return <PasteTexts domain={domain} />;
}
