import type { components, operations } from "./schema";

type Schemas = components["schemas"];

export type Accuracy = Schemas["Accuracy"];
export type Annotator = Schemas["AnnotatorView"];
export type Disagreement = Schemas["Disagreement"];
export type Member = Schemas["MemberView"];
export type ProjectSummary = Schemas["ProjectView"];
export type CurvePoint = Schemas["CurvePoint"];
export type Job = Schemas["JobView"];
export type Known = Schemas["Known"];
export type Label = Schemas["NewLabel"];
export type Lease = Schemas["Leased"];
export type Method = Schemas["MethodView"];
export type Model = Schemas["ModelView"];
export type Note = Schemas["ListedNote"];
export type Predictions = Schemas["Predictions"];
export type Project = Schemas["OwnProjectView"];
export type ProjectChanges = Schemas["ProjectChanges"];
export type ProjectClass = Schemas["ClassView"];
export type QueueItem = Schemas["QueueItem"];
export type Report = Schemas["Report"];
export type Status = Schemas["Status"];
export type Stretch = Schemas["StretchView"];
export type Suspect = Schemas["Suspect"];
export type Training = Schemas["TrainingView"];
export type TrainRequest = Schemas["TrainRequest"];
export type UploadResult = Schemas["FileResult"];
export type User = Schemas["UserView"];
export type Role = User["role"];
export type Certificate = Schemas["CertificateView"];
export type PoolImage = Schemas["PoolImage"];
export type PoolMap = Schemas["PoolMap"];
export type Progress = Schemas["Progress"];
export type Quality = Schemas["Quality"];
export type ExportContents = Schemas["ExportContents"];
export type ExportFormat = NonNullable<
  NonNullable<operations["export_labels"]["parameters"]["query"]>["format"]
>;
export type LabelImportResult = Schemas["ImportResult"];
export type Limits = Schemas["Limits"];
export type Frame = Schemas["Frame"];
export type Framing = Project["framing"];
export type Via = Schemas["NewLabels"]["via"];
export type Day = Schemas["Day"];
export type Token = Schemas["TokenView"];
export type Webhook = Schemas["WebhookView"];
export type ExportOptions = Schemas["ExportOptions"];
