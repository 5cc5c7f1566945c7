"""What each tree-sitter grammar calls its definitions. A new language is one entry."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    """From `types` on, each string lists types of syntax nodes."""

    grammar: str
    suffixes: str
    types: str = ""
    """Definitions whose members are definitions too: classes, modules and the like."""
    functions: str = ""
    """Definitions whose variables are local."""
    variables: str = ""
    """Definitions unless they are local. One whose value is a function is always one."""
    bindings: str = ""
    """Definitions only if their value is a function."""
    with_body: str = ""
    """Those of `types` that without a body only mention or announce a definition."""
    scopes: str = ""
    """No definitions, but their variables are local."""
    skipped: str = ""
    """What holds no definitions, and is large or looks as if it did."""
    unparsed: str = ""
    """What the grammar leaves as bare tokens, though it may hold definitions."""
    nests: bool = False
    """Functions often hold other definitions, so their bodies are worth the walk."""
    entry: str = "language"
    """The module's function that gives the grammar."""

    @property
    def module(self) -> str:
        """The name by which the grammar is imported."""
        return f"tree_sitter_{self.grammar}"


_JAVASCRIPT = Language(
    "javascript",
    "js jsx mjs cjs",
    types="class_declaration abstract_class_declaration interface_declaration enum_declaration "
    "internal_module module",
    functions="function_declaration generator_function_declaration method_definition "
    "function_signature method_signature abstract_method_signature type_alias_declaration",
    variables="variable_declarator field_definition public_field_definition",
    bindings="assignment_expression pair",
    scopes="arrow_function function_expression generator_function class_static_block "
    "for_statement for_in_statement while_statement if_statement try_statement switch_statement",
    skipped="import_statement jsx_element template_string formal_parameters object_type",
    nests=True,
)
_SPECIFIERS = "struct_specifier union_specifier enum_specifier class_specifier"
_C = Language(
    "c",
    "c h",
    types=_SPECIFIERS,
    functions="function_definition preproc_def preproc_function_def",
    variables="declaration type_definition",
    with_body=_SPECIFIERS,
    scopes="compound_statement for_statement",
    skipped="initializer_list enumerator_list parameter_list friend_declaration",
)
_CPP = replace(
    _C,
    grammar="cpp",
    suffixes="cc cpp cxx hh hpp cu",
    types=f"{_SPECIFIERS} namespace_definition",
    functions=f"{_C.functions} alias_declaration concept_definition",
    variables=f"{_C.variables} field_declaration",
)
LANGUAGES = (
    Language(
        "python",
        "py pyi",
        types="class_definition",
        functions="function_definition type_alias_statement",
        variables="assignment",
        scopes="for_statement while_statement with_statement",
        skipped="string call dictionary list tuple set parameters return_statement",
        nests=True,
    ),
    _JAVASCRIPT,
    replace(_JAVASCRIPT, grammar="typescript", suffixes="ts mts cts", entry="language_typescript"),
    replace(_JAVASCRIPT, grammar="typescript", suffixes="tsx", entry="language_tsx"),
    Language(
        "java",
        "java",
        types="class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration",
        functions="method_declaration constructor_declaration compact_constructor_declaration "
        "annotation_type_element_declaration",
        variables="field_declaration constant_declaration",
        skipped="import_declaration array_initializer",
    ),
    _C,
    _CPP,
    Language(
        "c_sharp",
        "cs",
        types="namespace_declaration class_declaration struct_declaration interface_declaration "
        "enum_declaration record_declaration",
        functions="method_declaration constructor_declaration destructor_declaration "
        "operator_declaration conversion_operator_declaration indexer_declaration "
        "property_declaration event_declaration delegate_declaration local_function_statement",
        variables="field_declaration event_field_declaration",
        skipped="initializer_expression",
    ),
    Language(
        "go",
        "go",
        types="type_spec type_alias",
        functions="function_declaration method_declaration method_elem",
        variables="const_spec var_spec",
        skipped="import_declaration expression_list field_declaration_list",
    ),
    Language(
        "rust",
        "rs",
        types="mod_item impl_item trait_item struct_item enum_item union_item",
        functions="function_item function_signature_item macro_definition type_item "
        "associated_type",
        variables="const_item static_item",
        with_body="mod_item",
        unparsed="macro_invocation",
        skipped="use_declaration token_tree field_declaration_list enum_variant_list "
        "array_expression let_declaration",
        nests=True,
    ),
    Language(
        "ruby",
        "rb",
        types="module class",
        functions="method singleton_method",
        variables="assignment",
        scopes="block do_block lambda while until for",
        skipped="hash array string",
    ),
    Language(
        "php",
        "php",
        types="namespace_definition class_declaration interface_declaration trait_declaration "
        "enum_declaration",
        functions="function_definition method_declaration",
        variables="const_declaration property_declaration",
        bindings="assignment_expression",
        with_body="namespace_definition",
        skipped="array_creation_expression",
        entry="language_php",
    ),
    Language(
        "bash",
        "sh bash",
        functions="function_definition",
        variables="variable_assignment",
        scopes="for_statement c_style_for_statement while_statement case_statement subshell",
        skipped="command",
    ),
    Language(
        "lua",
        "lua",
        functions="function_declaration",
        variables="assignment_statement",
        bindings="field",
        scopes="function_definition for_statement while_statement repeat_statement if_statement",
        nests=True,
    ),
    Language(
        "kotlin",
        "kt kts",
        types="class_declaration object_declaration companion_object",
        functions="function_declaration secondary_constructor type_alias",
        variables="property_declaration",
        scopes="lambda_literal anonymous_initializer block",
    ),
    Language(
        "swift",
        "swift",
        types="class_declaration protocol_declaration",
        functions="function_declaration protocol_function_declaration init_declaration "
        "deinit_declaration subscript_declaration typealias_declaration macro_declaration "
        "associatedtype_declaration",
        variables="property_declaration protocol_property_declaration",
        scopes="statements",
    ),
    Language(
        "scala",
        "scala",
        types="class_definition object_definition trait_definition enum_definition "
        "given_definition package_object",
        functions="function_definition function_declaration type_definition",
        variables="val_definition var_definition val_declaration var_declaration",
        scopes="block indented_block lambda_expression case_block",
    ),
    Language(
        "dart",
        "dart",
        types="class_definition mixin_declaration extension_declaration enum_declaration "
        "extension_type_declaration",
        functions="function_signature getter_signature setter_signature operator_signature "
        "constructor_signature constant_constructor_signature factory_constructor_signature "
        "redirecting_factory_constructor_signature type_alias",
        variables="static_final_declaration initialized_identifier",
    ),
    Language(
        "powershell",
        "ps1 psm1",
        types="class_statement enum_statement",
        functions="function_statement class_method_definition",
        skipped="pipeline",
    ),
)
_BY_SUFFIX = {suffix: each for each in LANGUAGES for suffix in each.suffixes.split()}
_ONLY_CPP = re.compile(r"^[ \t]*+(?:class \w|namespace\b|template ?<|public:)", re.M)


def language_of(suffix: str, source: str) -> Language | None:
    """None if no grammar is listed for it. C and C++ share the suffix of their headers."""
    return _CPP if suffix == "h" and _ONLY_CPP.search(source) else _BY_SUFFIX.get(suffix)
