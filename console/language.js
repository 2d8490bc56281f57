// English and Simplified Chinese. The English text is the key to the Chinese one.
import { CHINESE_TEXTS } from './chinese.js';
import { CHINESE_WORDS } from './chinese-words.js';

const CHOICE = 'bida.language';

/** @type {Record<string, string>} The names that are not simply their own words. */
const ENGLISH_WORDS = { sms: 'SMS', wechat: 'WeChat' };

export const isChinese = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith('zh');
export const locale = isChinese ? 'zh-CN' : 'en';

export function switchLanguage() {
  localStorage.setItem(CHOICE, isChinese ? 'en' : 'zh-CN');
  location.reload();
}

/**
 * @param {string} text With {0}, {1} and so on for the values.
 * @param {(string | number)[]} values
 */
export function t(text, ...values) {
  const pattern = isChinese ? CHINESE_TEXTS[text] : text;
  return pattern.replace(/\{(\d)\}/g, (_, index) => String(values[index]));
}

/**
 * One of the API's own names, such as a state or an error class, for people.
 * @param {string | null | undefined} name
 */
export function word(name) {
  if (!name) {
    return '';
  }
  return (isChinese && CHINESE_WORDS[name]) || ENGLISH_WORDS[name] || name.replaceAll('_', ' ');
}
