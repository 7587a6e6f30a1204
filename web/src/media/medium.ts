import type { LucideIcon } from "lucide-react";
import type { ComponentType, ReactNode, Ref } from "react";
import type { ExportFormat, Frame, Project } from "../api/types";
import type { Card } from "../labeling/queue/frames";
import type { Selection } from "../upload/files";

/** The API calls an item of either medium an image. Without its `text`, a view fetches that. */
export type Item = Pick<Frame, "id"> & Partial<Pick<Frame, "name" | "text">>;

/** Nothing takes an answer before it was shown. */
export type Outcome = "shown" | "failed";

/** The class that the model puts forward, for a medium that can show why. */
export interface Explained {
  class_id: string;
  name: string;
}

export interface SmallProps {
  item: Item;
  /** It is wanted now, and not only once it is scrolled to. */
  eager?: boolean;
  /** A search by words, whose matches are marked. */
  words?: string | null;
  onOutcome?: (outcome: Outcome) => void;
}

export interface LargeProps extends Omit<SmallProps, "eager"> {
  /** Null if this item has none, on a page where others do. */
  explained?: Explained | null;
}

/** What the keys of the labeling page do to its stage. */
export interface Zoom {
  by: (factor: number) => void;
  pan?: (x: number, y: number) => void;
  fit?: () => void;
}

export interface StageProps<Content> {
  card: Card;
  content: Content;
  zoomRef: Ref<Zoom>;
}

/** The name of a sample that was typed, and never was a file. */
export const TYPED = "typed.txt";

export interface SamplesProps {
  purpose: "predict" | "find";
  isPending: boolean;
  onFiles: (files: File[]) => void;
}

export interface Loader<Content = unknown> {
  /** After this, showing it costs one frame. Throws ApiError if the fault is with the item. */
  load(this: void, frame: Frame): Promise<Content>;
  drop?(this: void, content: Content): void;
}

/** All that differs between a project of images and one of texts, but for its nouns. */
export interface Medium<Content = unknown> extends Loader<Content> {
  /** On the labeling page. */
  Stage(this: void, props: StageProps<Content>): ReactNode;
  /** Whole, in a review or a dialog. */
  Large: ComponentType<LargeProps>;
  /** Shows nothing, and gets the item ready for `Large`. */
  Prefetch: ComponentType<{ id: string }>;
  Small: ComponentType<SmallProps>;
  /** Takes items for the model to look at, which do not join the pool. */
  Samples: ComponentType<SamplesProps>;
  /** More ways into the pool than files, and the dialogs that a drop may open. */
  Intake?: ComponentType<{ domain: string }>;
  /** Takes dropped files that need a dialog, and returns those for the uploader. */
  divert: (projectId: string, selection: Selection, domain: string) => Selection | undefined;
  /** What a screen reader calls an item. */
  titleOf: (item: Item) => string;
  sizeOf: (frame: Frame) => string;
  /** How the grid and the gallery lay out many. */
  layout: "tiles" | "rows";
  /** On a page of the grid. */
  pageSize: number;
  icons: Record<"add" | "missing", LucideIcon>;
  /** With them come a stretch, a framing, invariances, and a second model for the search by text. */
  hasPixels: boolean;
  hasCaptureTime: boolean;
  /** They can be searched for. */
  hasWords: boolean;
  /** Its items may come as the rows of a table, which an export gives back. Their fields go with them. */
  hasTables: boolean;
  /** What the export offers, in order. */
  exportFormats: [format: ExportFormat, label: string, hint: string][];
  /** Rows of the list of keys. */
  viewKeys: [meaning: string, ...caps: string[]][];
  says: Sentences;
}

/** Where another noun is not enough. */
export interface Sentences {
  poolExamples: string;
  taskExamples: Record<Project["task"], string>;
  classExamples: string;
  askForClasses: string;
  /** One of a group. */
  member: string;
  /** What an item is called by. */
  name: string;
  drop: string;
  formats: string;
  sortedFolders: string;
  movedFolders: string;
  newDomain: string;
  sites: string;
  fields: string;
  groupingFields: string;
  searchByName: string;
  searchByMeaning: string;
  encoders: string;
  moreEncoders: string;
  /** Items from outside the pool. */
  samples: string;
  sample: string;
  samplesStayOut: string;
  metadata: string;
  uploader: string;
  onnx: string;
  /** What each view of an encoder sees, by its name. */
  views: Partial<Record<string, string>>;
}
