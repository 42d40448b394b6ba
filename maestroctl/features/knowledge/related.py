"""Words of software work that go together, for where a story and a graph name one thing differently."""

# A word of a line brings the others before the `>`, and more weakly those after it: what such work must also mind.
RELATED = """
auth authentication authn login signin logout signup sso oauth oidc jwt token session password credential > security
auth authorization authz permission role rbac acl privilege > security audit
security secure vulnerability xss csrf injection csp hardening > secret validation
secret credential vault > security
encrypt encryption crypto cipher tls > security
privacy pii gdpr personal erasure consent > audit
api endpoint rest route http openapi graphql > error exception validation
error exception failure fault
crash bug regression > error test
validation validate sanitize
db database sql postgres postgresql mysql sqlite datastore > repository
migration schema column table > db database
cache caching redis ttl memoize
performance slow latency fast speed throughput > cache
concurrency concurrent race lock deadlock mutex > transaction
idempotent idempotency duplicate twice repeat
retry backoff timeout hang outage resilience breaker
queue broker messaging kafka publish consumer
job cron schedule scheduler background worker recurring
log logging logger > observability
observability monitoring metric alert tracing telemetry
test testing coverage flaky e2e
ci pipeline
deploy deployment release rollout rollback canary
config configuration setting env environment
dependency library package
doc docs documentation readme
ui frontend css react browser > accessibility
accessibility a11y wcag aria
i18n l10n locale localization internationalization translation language
mobile ios android
email mail smtp > notification
notification notify sms push
webhook callback
upload file attachment image blob
export download csv
pagination paginate paging cursor
throttle ratelimit quota abuse > limit
payment pay charge billing invoice > money
money currency price amount
time date timezone utc clock expiry expire
user account
delete remove erase
analytics report reporting
"""
