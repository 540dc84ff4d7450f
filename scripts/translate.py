"""Runs a template through the SAM translator, as CloudFormation will."""

import os
import sys

os.environ["AWS_DEFAULT_REGION"] = "us-east-1"

from samtranslator.model.exceptions import InvalidDocumentException
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

path = sys.argv[1]
with open(path, encoding="utf-8") as file:
    template = yaml_parse(file.read())

# "sam deploy" uploads the code, and puts its address here.
for resource in template["Resources"].values():
    if resource["Type"] == "AWS::Serverless::Function":
        resource["Properties"]["CodeUri"] = "s3://bucket/function.zip"
    if resource["Type"] == "AWS::Serverless::LayerVersion":
        resource["Properties"]["ContentUri"] = "s3://bucket/layer.zip"

try:
    translated = Translator({}, Parser()).translate(template, {})
except InvalidDocumentException as error:
    sys.exit("\n".join(f"{path}: {cause.message}" for cause in error.causes))
print(f"{path}: translates to {len(translated['Resources'])} resources")
