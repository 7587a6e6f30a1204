import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocation } from "react-router";
import "./tabs.css";

/** A row of links. Where they do not fit, it scrolls, and a button lays them all out. */
export function Tabs({ label, children }: { label: string; children: ReactNode }) {
  const row = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  const { pathname } = useLocation();
  useEffect(() => {
    const links = row.current;
    if (!links) return;
    const centre = () => {
      const active = links.querySelector<HTMLElement>(".active");
      if (active) links.scrollLeft = active.offsetLeft + (active.offsetWidth - links.clientWidth) / 2;
    };
    // The first also fires at once. Neither turning a phone nor a late tab may lose the page's tab.
    const [resized, changed] = [new ResizeObserver(centre), new MutationObserver(centre)];
    resized.observe(links);
    changed.observe(links, { childList: true });
    return () => {
      resized.disconnect();
      changed.disconnect();
    };
  }, [pathname]);
  return (
    <nav className="tabs" aria-label={label}>
      <div ref={row} onClick={() => setOpen(false)}>
        {children}
      </div>
      <button aria-label="All pages" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronUp /> : <ChevronDown />}
      </button>
    </nav>
  );
}
