"""The parts of SARIF 2.1.0 that hold findings."""

from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from reviewproof.formats.shapes import Count, Shape, Text


class _Sarif(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class Message(_Sarif):
    text: Text = ""
    markdown: Text = ""
    id: Text = ""
    arguments: tuple[Text, ...] = ()


class Content(_Sarif):
    text: Text | None = None
    binary: Text | None = None


class ArtifactLocation(_Sarif):
    uri: Text | None = None
    uri_base_id: Text | None = None
    index: int = -1


class Artifact(_Sarif):
    location: ArtifactLocation = Field(default_factory=ArtifactLocation)
    contents: Content = Field(default_factory=Content)


class Region(_Sarif):
    start_line: Count = 0
    start_column: Count = 0
    end_line: Count = 0
    end_column: Count = 0
    char_offset: int = -1
    char_length: Count = 0


class PhysicalLocation(_Sarif):
    artifact_location: ArtifactLocation | None = None
    region: Region = Field(default_factory=Region)


class Location(_Sarif):
    physical_location: PhysicalLocation = Field(default_factory=PhysicalLocation)


class Replacement(_Sarif):
    deleted_region: Region = Field(default_factory=Region)
    inserted_content: Content = Field(default_factory=Content)


class ArtifactChange(_Sarif):
    artifact_location: ArtifactLocation = Field(default_factory=ArtifactLocation)
    replacements: tuple[Replacement, ...] = ()


class Fix(_Sarif):
    artifact_changes: tuple[ArtifactChange, ...] = ()


class Suppression(_Sarif):
    status: Text = "accepted"


class Reference(_Sarif):
    id: Text | None = None
    guid: Text = ""
    index: int = -1
    tool_component: "Reference | None" = None


class Result(_Sarif):
    message: Message = Field(default_factory=Message)
    rule_id: Text | None = None
    rule_index: int = -1
    rule: Reference = Field(default_factory=Reference)
    kind: Text = "fail"
    level: Text | None = None
    baseline_state: Text = "new"
    analysis_target: ArtifactLocation | None = None
    locations: tuple[Location, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    fixes: tuple[Fix, ...] = ()


class Configuration(_Sarif):
    level: Text | None = None


class Rule(_Sarif):
    id: Text | None = None
    guid: Text = ""
    message_strings: dict[str, Message] = Field(default_factory=dict)
    short_description: Message = Field(default_factory=Message)
    default_configuration: Configuration = Field(default_factory=Configuration)


class Component(_Sarif):
    guid: Text = ""
    rules: tuple[Rule, ...] = ()
    global_message_strings: dict[str, Message] = Field(default_factory=dict)


class Tool(_Sarif):
    driver: Component = Field(default_factory=Component)
    extensions: tuple[Component, ...] = ()


class Notification(_Sarif):
    message: Message = Field(default_factory=Message)


class Invocation(_Sarif):
    execution_successful: bool = True
    tool_execution_notifications: tuple[Notification, ...] = ()
    tool_configuration_notifications: tuple[Notification, ...] = ()


class Run(_Sarif):
    tool: Tool = Field(default_factory=Tool)
    results: list[Any] | None = None  # each is checked by itself, and kept as written
    invocations: tuple[Invocation, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    original_uri_base_ids: dict[str, ArtifactLocation] = Field(default_factory=dict)
    column_kind: Text = "unicodeCodePoints"


class Log(_Sarif):
    runs: tuple[Run, ...]
