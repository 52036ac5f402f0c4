"""Other reply parsers, each as a function from a mail's text to the writer's own."""

from email_reply_extractor import extract_new_text
from email_reply_parser import EmailReplyParser
from mailparser_reply import EmailReplyParser as MailParserReply

_mail_parser_reply = MailParserReply()

PEERS = {
    "email-reply-extractor 1.1.1": lambda text: extract_new_text(text).text,
    "email-reply-parser 0.5.12": EmailReplyParser.parse_reply,
    "mail-parser-reply 1.36": lambda text: _mail_parser_reply.parse_reply(text=text) or "",
}
