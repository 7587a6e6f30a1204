"""The database's tables. Changing one needs a migration."""

from fewlabels_core.tables.accounts import Device, Invitation, Membership, Token, User
from fewlabels_core.tables.analyses import PoolAnalysis
from fewlabels_core.tables.arrivals import StreamCount, Watch, WatchedFile
from fewlabels_core.tables.base import Base, new_id, now
from fewlabels_core.tables.certificates import Certificate, CertificateDraw
from fewlabels_core.tables.damage import Damage
from fewlabels_core.tables.events import Delivery, FeedEvent, Webhook
from fewlabels_core.tables.exports import PinnedExport, Split
from fewlabels_core.tables.fields import FieldImport, ReplacedFields
from fewlabels_core.tables.images import DeepImage, Image, ImageField, ImagePath, LinkedFile, RefusedFile
from fewlabels_core.tables.jobs import Job, Worker
from fewlabels_core.tables.labels import Label, LabelBatch, LabelEvent, LabelImport, LapsedLease, Lease
from fewlabels_core.tables.models import (
    Comparison,
    ComparisonImage,
    EmbeddingShard,
    FeatureSnapshot,
    ModelVersion,
    QueueEntry,
    TrainedNetwork,
)
from fewlabels_core.tables.notes import Note
from fewlabels_core.tables.project_parts import (
    ProjectLabels,
    ProjectModel,
    ProjectPool,
    ProjectQueue,
    ProjectTraining,
)
from fewlabels_core.tables.projects import ClassChange, LabelClass, Project
from fewlabels_core.tables.teams import Annotator, GoldImage
from fewlabels_core.tables.texts import Text, TextName, TextTable
